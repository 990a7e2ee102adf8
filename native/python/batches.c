/* A stepper's methods for a pool. */
#include "python/stepper.h"

/* Takes over `obs`, which may be NULL after an error. */
static PyObject *batch_of(nw_stepper *self, const nw_pool *pool, int32_t rows, PyObject *obs,
                          const nw_loan *columns) {
    nw_outcome *outcomes = nw_data_of(self->outcomes);
#define COLUMN(name) PyDict_GetItem(columns->views, nw_names.name)
#define X(name)                                                                     \
    for (typeof(outcomes->result.name) *to = nw_data_of(COLUMN(name)), *first = to; \
         to < first + rows; to++)                                                   \
        *to = outcomes[to - first].result.name;
    RETURNED(X)
    STEP_KEYS(X)
    if (pool->takes_commands) {
        COMMAND_INFO_KEYS(X)
    }
#undef X
    PyObject *info = PyDict_Copy(self->info);
    PyObject *mask = PyObject_CallMethodObjArgs(self->mask, nw_names.view, NULL);
    bool done = obs && info && mask;
#define X(name)                                                          \
    done = done && !PyDict_SetItem(info, nw_names.name, COLUMN(name)) && \
           !PyDict_SetItem(info, nw_names.mask_of_##name, mask);
    STEP_KEYS(X)
    if (pool->takes_commands) {
        COMMAND_INFO_KEYS(X)
    }
#undef X
    PyObject *batch =
        done ? PyTuple_Pack(5, obs, COLUMN(reward), COLUMN(terminated), COLUMN(truncated), info)
             : NULL;
    Py_XDECREF(obs);
    Py_XDECREF(info);
    Py_XDECREF(mask);
    return batch;
}

/* Returns NULL unless `given` is like `own`. It is copied there, since another thread could change
 * it between its check and its use. */
static const int64_t *copy_to(PyObject *own, PyObject *given, size_t count) {
    const int64_t *numbers = nw_data_like(own, given);
    return numbers ? memcpy(nw_data_of(own), numbers, count * sizeof *numbers) : NULL;
}

static nw_batch steps_of(nw_stepper *self, const nw_pool *pool, int32_t rows, PyObject *actions,
                         PyObject *autoreset) {
    size_t count = rows * (pool->takes_commands ? NW_COMMAND_PARTS : 1);
    return (nw_batch){.command = NW_STEP,
                      .count = rows,
                      .autoreset = PyLong_AsLong(autoreset),
                      .actions = copy_to(self->actions, actions, count)};
}

/* ---- In lockstep ---- */

/* `views` are of the batch's arrays. */
static PyObject *play_all(nw_stepper *self, nw_pool *pool, nw_batch *batch, PyObject *views,
                          const nw_loan *columns) {
    nw_outcome *outcomes = nw_data_of(self->outcomes);
    batch->joining = true;
    PyThreadState *thread = PyEval_SaveThread();
    nw_status status = nw_pool_send(pool, batch);
    while (status == NW_OK &&
           (status = nw_pool_join(pool, outcomes, NW_SLICE_SECONDS)) == NW_TIMED_OUT) {
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals())
            return NULL;
        if (self->address == Py_None) /* it has been closed */
            return nw_nothing();
        thread = PyEval_SaveThread();
        status = NW_OK;
    }
    PyEval_RestoreThread(thread);
    return status == NW_OK ? batch_of(self, pool, batch->count, PyDict_Copy(views), columns)
                           : nw_nothing();
}

/* Chooses the batch's arrays, and keeps them alive. `given` is room to describe `out`. Returns the
 * views to return, or NULL if `out` is not of the usual kind. */
static PyObject *choose_arrays(nw_stepper *self, nw_batch *batch, const nw_loan *frames,
                               PyObject *out, bool copy, nw_arrays *given) {
    bool has_out = out != Py_None, is_instead = has_out && !copy;
    if (has_out && !nw_describe_like(frames, out, given))
        return NULL;
    PyObject *held = has_out ? PyDict_Copy(frames->views) : nw_nothing(); /* for the keys' order */
    if (!held || (has_out && PyDict_Update(held, out))) {
        Py_XDECREF(held);
        PyErr_Clear(); /* the plain step will raise it again */
        return NULL;
    }
    PyList_SetItem(self->in_use, PyList_Size(self->in_use) - 2, held);
    PyList_SetItem(self->in_use, PyList_Size(self->in_use) - 1, Py_NewRef(frames->target));
    batch->arrays = is_instead ? given : PyLong_AsVoidPtr(frames->address);
    batch->copies = has_out && copy ? given : NULL;
    return is_instead ? held : frames->views;
}

PyObject *nw_step_all(nw_stepper *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)count;
    if (!nw_claim(self))
        return nw_nothing();
    nw_pool *pool = PyLong_AsVoidPtr(self->address);
    nw_batch batch = steps_of(self, pool, pool->env_count, arguments[0], arguments[1]);
    nw_loan *frames = nw_free_loan(self->frames), *columns = nw_free_loan(self->columns);
    nw_arrays given;
    PyObject *views =
        batch.actions && frames && columns && !pool->state.in_flight
            ? choose_arrays(self, &batch, frames, arguments[4], arguments[5] == Py_True, &given)
            : NULL;
    PyObject *result = views ? play_all(self, pool, &batch, views, columns) : nw_nothing();
    if (result && result != Py_None)
        result = PyObject_CallFunction(arguments[2], "NOO", result, arguments[3], self->outcomes);
    Py_XDECREF((PyObject *)frames);
    Py_XDECREF((PyObject *)columns);
    PyDict_Clear(self->claim);
    return result;
}

/* ---- First ready, first served ---- */

static bool is_streaming(const nw_pool *pool) {
    return pool->state.phase == NW_POOL_SENT || pool->state.phase == NW_POOL_SENT_RESET;
}

PyObject *nw_send_some(nw_stepper *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)count;
    if (!nw_claim(self))
        return nw_nothing();
    nw_pool *pool = PyLong_AsVoidPtr(self->address);
    nw_batch batch = steps_of(self, pool, pool->tray_rows, arguments[0], arguments[2]);
    batch.ids = copy_to(self->ids, arguments[1], batch.count);
    batch.arrays = &pool->arrays;
    bool sent =
        batch.actions && batch.ids && is_streaming(pool) && nw_pool_send(pool, &batch) == NW_OK;
    PyDict_Clear(self->claim);
    return Py_NewRef(sent ? Py_True : Py_None);
}

/* `spare` takes the place of the tray that is received. */
static PyObject *receive(nw_stepper *self, nw_pool *pool, const nw_loan *spare,
                         const nw_loan *columns) {
    int64_t *ids = nw_data_of(COLUMN(env_id));
    PyObject *empty = Py_BuildValue("NO", PyDict_Copy(spare->views), spare->target);
    if (!empty)
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    nw_status status =
        nw_pool_receive(pool, pool->tray_rows, ids, nw_data_of(self->outcomes), NW_SLICE_SECONDS);
    PyEval_RestoreThread(thread);
    if (status != NW_OK) {
        Py_DECREF(empty);
        return nw_nothing();
    }
    int32_t index = pool->state.tray;
    PyObject *obs = Py_NewRef(PyTuple_GetItem(PyList_GetItem(self->trays, index), 0));
    pool->trays[index] = PyLong_AsVoidPtr(spare->address);
    PyList_SetItem(self->trays, index, empty);
    return batch_of(self, pool, pool->tray_rows, obs, columns);
}

PyObject *nw_receive_tray(nw_stepper *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)count;
    if (!nw_claim(self))
        return nw_nothing();
    nw_pool *pool = PyLong_AsVoidPtr(self->address);
    nw_loan *spare = nw_free_loan(self->frames), *columns = nw_free_loan(self->columns);
    bool is_due = is_streaming(pool) && pool->state.in_flight >= pool->tray_rows &&
                  pool->next_place % pool->tray_rows == 0;
    PyObject *result =
        spare && columns && is_due ? receive(self, pool, spare, columns) : nw_nothing();
    if (result && result != Py_None)
        result = PyObject_CallFunction(arguments[0], "NOOO", result, arguments[1], self->outcomes,
                                       COLUMN(env_id));
    Py_XDECREF((PyObject *)spare);
    Py_XDECREF((PyObject *)columns);
    PyDict_Clear(self->claim);
    return result;
}
