/* A case's fields in the back end's memory, and the inputs that are computed from them. */
#ifndef TESTS_SCENE_H
#define TESTS_SCENE_H

#include "support/call.h"
#include "support/random.h"
#include "tree.h"

#define ANY_LAYOUT INPUT_LAYOUTS

typedef struct scene {
    shape shape;
    int64_t count;
    layout layout;      /* of every array, or ANY_LAYOUT */
    tree_fields fields; /* the first has every dimension */
    array *field[MOST_FIELDS];
    int64_t step[MOST_FIELDS][CUATOM_MAX_RANK]; /* between a field's values, halo included */
    int tree_size;                              /* the most that a random input has */
    bool full_trees;                            /* and the least */
    int dim; /* that a trial goes along; left to chance if it is negative */
} scene;

/* Makes the fields, and destroys the last scene's expressions. */
scene *new_scene(shape of, int fields, int tree_size);

/* The same, in a layout that is not left to chance. */
scene *new_scene_in(layout how, shape of, int fields, int tree_size);

shape random_shape(int64_t most_elements);

typedef struct input {
    cuatom_view view;   /* what the call under test gets */
    cuatom_view stored; /* the same values, dense on the host */
    int type;
    number *value;
    bool *spoiled;
    bool any_spoiled;
} input;

/* What a role asks of a random tree. */
typedef struct demand {
    int type;
    bool has_shape, may_spoil;
    int limit;     /* unless 0, the values are integers no larger than this */
    bool positive; /* and not below zero */
} demand;

input *random_input(scene *s, const char *name, demand wanted_tree);
input *input_of_tree(scene *s, const char *name, tree *t);

/* A stored input of any type that is not zero just where `selected` holds. */
input *stored_mask(scene *s, const bool *selected);

/* The product of an input and a stored mask, as logicals. */
input *both(scene *s, const input *a, const input *b);

/* Destroys the scene's expressions, as a caller may once a call returns. */
void drop_expressions(void);

#endif
