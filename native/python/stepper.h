/* The usual step of an env or a vector env, without the interpreter.
 *
 * In Python, the work around a step costs half as much as the game does. A stepper does the same
 * work, for the case that nothing is out of the ordinary. In any other it does nothing and returns
 * None, and the plain Python runs instead. */
#pragma once

#include "python/arrays.h"

#include "pool/queue.h"

/* The members of nw_result that every step returns: beside its frame, and in its info. Python has
 * the second list as STEP_KEYS. */
#define RETURNED(X) X(reward) X(terminated) X(truncated)
#define STEP_KEYS(X) X(end_status) X(is_ascended) X(score) X(depth) X(turns)
/* Those that an env with commands adds to its info. */
#define COMMAND_INFO_KEYS(X) X(refused) X(stopped) X(keys_pressed) X(turns_taken)
#define NAMES(X) RETURNED(X) STEP_KEYS(X) COMMAND_INFO_KEYS(X) X(view) X(env_id)

extern struct nw_names {
#define X(name) PyObject *name, *mask_of_##name;
    NAMES(X)
#undef X
    PyObject *claim_key;
} nw_names;

#define MEMBERS(X, T)                                                                        \
    X(T, address)  /* of the nw_env or nw_pool, or None once a pool is closed */             \
    X(T, handle)   /* which keeps that alive */                                              \
    X(T, claim)    /* the dict that says who is in a call */                                 \
    X(T, frames)   /* a list of Loans */                                                     \
    X(T, info)     /* a dict with the keys of a step's, in their order */                    \
    X(T, keys)     /* of an env: a dict of each nw_action's address, or None */              \
    X(T, statuses) /* of an env: a dict of each end status, by its number */                 \
    X(T, stops)    /* of an env: the same for each nw_stop */                                \
    X(T, table)    /* of an env: what keeps its nw_actions alive */                          \
    X(T, actions)  /* an int64 array like a pool's batch, or like a command */               \
    X(T, in_use)   /* of a pool: a list that ends with the copies and the arrays to write */ \
    X(T, columns)  /* of a pool: Loans with an array for each member that a step returns */  \
    X(T, outcomes) /* of a pool: an array with an nw_outcome for each row */                 \
    X(T, mask)     /* of a pool: a read-only array that is true for each row */              \
    X(T, ids)      /* of a pool's trays: an int64 array with an env id for each row */       \
    X(T, trays)    /* of a pool's trays: a list with the views and the ArraySet of each */

typedef struct {
    PyObject_HEAD MEMBERS(NW_FIELD_OF, ) bool has_shown;
    nw_result shown; /* by `info` */
} nw_stepper;

static inline PyObject *nw_nothing(void) { return Py_NewRef(Py_None); }

static inline bool nw_claim(nw_stepper *self) {
    if (self->address == Py_None || PyDict_Size(self->claim))
        return false;
    bool claimed = !PyDict_SetItem(self->claim, nw_names.claim_key, Py_None);
    PyErr_Clear(); /* the plain step will raise it again */
    return claimed;
}

/* A pool's methods. In them, `batch` is what Gymnasium's step returns, with only the STEP_KEYS in
 * its info. */

/* step_all(actions, autoreset, finish, warn, out, copy) returns `finish(batch, warn,
 * outcomes)`. The last two are as for the vector env's step. */
PyObject *nw_step_all(nw_stepper *self, PyObject *const *arguments, Py_ssize_t count);
/* send(actions, ids, autoreset) returns True. It is for a tray's worth, with others in flight. */
PyObject *nw_send_some(nw_stepper *self, PyObject *const *arguments, Py_ssize_t count);
/* receive(finish, warn) returns `finish(batch, warn, outcomes, ids)` for the next tray, if that is
 * full within NW_SLICE_SECONDS. */
PyObject *nw_receive_tray(nw_stepper *self, PyObject *const *arguments, Py_ssize_t count);

#define NW_SLICE_SECONDS 0.05 /* of a wait, after which signal handlers get their turn */
