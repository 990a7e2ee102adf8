/* What Python sees of the engine's tables. cffi parses this file, so it has no preprocessor lines. */

/* ---- Tables, as they are before any game. The fields have NetHack's names, and the caller checks the index. ---- */

typedef struct {
    const char *mname;
    char mlet;
    int64_t mlevel, mmove, ac, mr, geno, cwt, cnutrit, msound, msize, mresists, mconveys;
    int64_t mflags1, mflags2, mflags3, difficulty, mcolor;
} nw_permonst;

typedef struct {
    char oc_class;
    int64_t oc_name_idx, oc_descr_idx, oc_oprop, oc_delay, oc_color, oc_prob, oc_weight, oc_cost;
} nw_objclass;

typedef struct { const char *oc_name, *oc_descr; } nw_objdescr;
typedef struct { char sym; const char *name, *explain; } nw_class_sym;
typedef struct { uint8_t sym; const char *explanation; uint8_t color; } nw_symdef;

nw_permonst nw_monster_kind(int index);
nw_objclass nw_object_kind(int index);
nw_objdescr nw_object_names(int index);
nw_class_sym nw_monster_class(int index);
nw_class_sym nw_object_class(int index);
nw_symdef nw_map_symbol(int index);
