/* Joins the vertices. Four cubes lie around each edge between a solid cell and an empty one, and
 * their vertices make a quadrilateral. Every such edge gives one, so the surface is closed. */
#include <math.h>

#include "engine/layer/regions.h"
#include "ops/surface/slab.h"
#include "ops/surface/surface.h"

/* Each round gives a vertex the mean normal of the faces around it, which hides the steps of the
 * cells. Cells of few voxels have steps that are more distinct, and need more rounds. */
enum { LEAST_ROUNDS = 3, MORE_ROUNDS = 9 };

/* From the third round on, a face counts only if the cosine of its angle to a vertex is above this,
 * so that edges stay crisp. */
static const float ALIKE = 0.972F;

typedef struct {
    float of[3];
} vector;

/* Its vertices, anticlockwise as seen from the air. */
typedef struct {
    uint32_t of[4];
} quad;

enum { OUTER, CAVITY, GROUPS };

typedef struct {
    const lp_surface_grid *grid;
    const lp_surface_slab *slabs;
    const bool *in_cavity;
    LP_ARRAY(vector) places, normals, sums;
    LP_ARRAY(quad) quads[GROUPS];
} mesh;

/* ---- Faces ---- */

/* Finds the vertices of a slab's cubes, for keys that never fall. */
typedef struct {
    const lp_surface_cube *cube;
    uint32_t vertex;
} cursor;

static uint32_t vertex_at(cursor *at, uint32_t key) {
    for (; at->cube->key < key; at->cube++)
        at->vertex++;
    return at->vertex;
}

static bool is_in_cavity(const mesh *net, const uint32_t cell[3]) {
    const lp_surface_slab *slab = &net->slabs[cell[2]];
    const lp_labels *labels = (const lp_labels *)slab->labels.data;
    return net->in_cavity[slab->first_region +
                          lp_labels_at(labels, lp_layer_in(&slab->mask), cell[0], cell[1])];
}

/* Adds a face for the edge along `axis` from each cube's lowest corner, if the surface crosses it.
 * The cubes around that edge are this one, and those before it on the other two axes. */
static lp_status add_faces(mesh *net, uint32_t z, uint32_t first_vertex, int axis, lp_error *err) {
    static const uint32_t key_steps[] = {1, 1 << 16, 0};
    const lp_surface_slab *slab = &net->slabs[z];
    const double *step_mm = net->grid->window->step_mm;
    bool is_mirrored = step_mm[0] * step_mm[1] < 0;
    cursor cursors[4];
    uint32_t back[4];
    for (int i = 0; i < 4; i++) {
        uint32_t steps[3] = {0};
        steps[(axis + 1) % 3] = i == 1 || i == 2;
        steps[(axis + 2) % 3] = i >= 2;
        const lp_surface_slab *own = slab - steps[2];
        uint32_t lower_vertices = steps[2] * (uint32_t)LP_ARRAY_COUNT(&own->cubes);
        cursors[i] = (cursor){own->cubes.items, first_vertex - lower_vertices};
        back[i] = steps[0] * key_steps[0] + steps[1] * key_steps[1];
    }
    for (size_t i = 0; i < LP_ARRAY_COUNT(&slab->cubes); i++) {
        const lp_surface_cube *cube = &slab->cubes.items[i];
        bool starts_solid = cube->corners & 1;
        if (starts_solid == (cube->corners >> (1 << axis) & 1))
            continue;
        quad face;
        for (int k = 0; k < 4; k++)
            face.of[starts_solid != is_mirrored ? k : 3 - k] =
                vertex_at(&cursors[k], cube->key - back[k]);
        uint32_t air[] = {cube->key & 0xFFFF, cube->key >> 16, z};
        air[axis] += starts_solid;
        LP_TRY(LP_ARRAY_PUSH(&net->quads[is_in_cavity(net, air) ? CAVITY : OUTER], &face, err));
    }
    return LP_OK;
}

static lp_status join_vertices(mesh *net, lp_error *err) {
    for (uint32_t z = 0; z < net->grid->size[2]; z++) {
        const lp_surface_slab *slab = &net->slabs[z];
        size_t first = LP_ARRAY_COUNT(&net->places), count = LP_ARRAY_COUNT(&slab->cubes);
        LP_TRY(LP_ARRAY_RESIZE(&net->places, first + count, err));
        for (size_t i = 0; i < count; i++)
            lp_surface_place(net->grid, slab->cubes.items[i].place,
                             net->places.items[first + i].of);
        /* The lowest slab is empty, so only edges that rise from it are crossed. */
        for (int axis = z ? 0 : 2; axis < 3; axis++)
            LP_TRY(add_faces(net, z, (uint32_t)first, axis, err));
    }
    return LP_OK;
}

/* ---- Normals ---- */

static vector difference(vector a, vector b) {
    return (vector){{a.of[0] - b.of[0], a.of[1] - b.of[1], a.of[2] - b.of[2]}};
}

static void add(vector *sum, vector more) {
    for (int axis = 0; axis < 3; axis++)
        sum->of[axis] += more.of[axis];
}

static float dot(vector a, vector b) {
    return a.of[0] * b.of[0] + a.of[1] * b.of[1] + a.of[2] * b.of[2];
}

static float length_squared(vector v) {
    return dot(v, v);
}

static vector diagonal(const mesh *net, const quad *face, int from) {
    return difference(net->places.items[face->of[from + 2]], net->places.items[face->of[from]]);
}

/* In the first round it comes from the face's shape, and is as long as the face is large. */
static vector face_normal(const mesh *net, const quad *face, int round) {
    vector normal = {0};
    for (int i = 0; round > 0 && i < 4; i++)
        add(&normal, net->normals.items[face->of[i]]);
    if (round > 0)
        return normal;
    vector a = diagonal(net, face, 0), b = diagonal(net, face, 1);
    for (int axis = 0; axis < 3; axis++)
        normal.of[axis] = a.of[(axis + 1) % 3] * b.of[(axis + 2) % 3] -
                          a.of[(axis + 2) % 3] * b.of[(axis + 1) % 3];
    return normal;
}

static void add_face_normals(mesh *net, int round) {
    memset(net->sums.items, 0, net->sums.buffer.size);
    for (int group = 0; group < GROUPS; group++)
        for (size_t i = 0; i < LP_ARRAY_COUNT(&net->quads[group]); i++) {
            const quad *face = &net->quads[group].items[i];
            vector normal = face_normal(net, face, round);
            for (int k = 0; k < 4; k++)
                if (round < 2 || dot(normal, net->normals.items[face->of[k]]) > 4 * ALIKE)
                    add(&net->sums.items[face->of[k]], normal);
        }
}

static lp_status find_normals(mesh *net, lp_error *err) {
    size_t count = LP_ARRAY_COUNT(&net->places);
    if (!count)
        return LP_OK;
    LP_TRY(LP_ARRAY_RESIZE(&net->normals, count, err));
    LP_TRY(LP_ARRAY_RESIZE(&net->sums, count, err));
    memset(net->normals.items, 0, net->normals.buffer.size);
    const lp_surface_grid *grid = net->grid;
    uint32_t levels = (grid->window->end[2] - grid->window->first[2]) / (grid->size[2] - 2);
    int rounds = LEAST_ROUNDS + (int)(MORE_ROUNDS / LP_MIN(grid->step[0], levels));
    for (int round = 0; round < rounds; round++) {
        add_face_normals(net, round);
        for (size_t i = 0; i < count; i++) {
            float length = sqrtf(length_squared(net->sums.items[i]));
            for (int axis = 0; length > 0 && axis < 3; axis++)
                net->normals.items[i].of[axis] = net->sums.items[i].of[axis] / length;
        }
    }
    return LP_OK;
}

/* ---- Bytes ---- */

static lp_surface_header header_of(const mesh *net) {
    lp_surface_header header = {{'L', 'P', 'S', '1'},
                                (uint32_t)LP_ARRAY_COUNT(&net->places),
                                2 * (uint32_t)LP_ARRAY_COUNT(&net->quads[OUTER]),
                                2 * (uint32_t)LP_ARRAY_COUNT(&net->quads[CAVITY]),
                                .is_finest = net->grid->is_finest};
    for (int axis = 0; axis < 3; axis++) {
        header.cell_mm[axis] = (float)net->grid->cell_mm[axis];
        for (size_t i = 0; i < header.vertex_count; i++) {
            float mm = net->places.items[i].of[axis];
            header.low_mm[axis] = i ? LP_MIN(header.low_mm[axis], mm) : mm;
            header.high_mm[axis] = i ? LP_MAX(header.high_mm[axis], mm) : mm;
        }
    }
    return header;
}

static void put_vertices(const mesh *net, const lp_surface_header *header, lp_surface_vertex *out) {
    float scales[3];
    for (int axis = 0; axis < 3; axis++) {
        float size = header->high_mm[axis] - header->low_mm[axis];
        scales[axis] = size > 0 ? UINT16_MAX / size : 0;
    }
    for (uint32_t z = 0, vertex = 0; z < net->grid->size[2]; z++)
        for (size_t i = 0; i < LP_ARRAY_COUNT(&net->slabs[z].cubes); i++, vertex++) {
            out[vertex] = (lp_surface_vertex){.change = net->slabs[z].cubes.items[i].change};
            for (int axis = 0; axis < 3; axis++) {
                float mm = net->places.items[vertex].of[axis] - header->low_mm[axis];
                out[vertex].place[axis] = (uint16_t)(mm * scales[axis] + 0.25F);
                out[vertex].normal[axis] = (int8_t)(net->normals.items[vertex].of[axis] * INT8_MAX);
            }
        }
}

/* A face is split along its shorter diagonal. */
static void put_triangles(const mesh *net, uint32_t *out) {
    static const int corners[] = {0, 1, 2, 0, 2, 3};
    for (int group = 0; group < GROUPS; group++)
        for (size_t i = 0; i < LP_ARRAY_COUNT(&net->quads[group]); i++) {
            const quad *face = &net->quads[group].items[i];
            int turn =
                length_squared(diagonal(net, face, 1)) < length_squared(diagonal(net, face, 0));
            for (size_t k = 0; k < LP_COUNT(corners); k++)
                *out++ = face->of[(corners[k] + turn) % 4];
        }
}

static lp_status write_mesh(mesh *net, lp_buffer *out, lp_error *err) {
    LP_TRY(join_vertices(net, err));
    LP_TRY(find_normals(net, err));
    lp_surface_header header = header_of(net);
    size_t indices = 3 * ((size_t)header.outer_triangles + header.cavity_triangles);
    size_t indices_at = sizeof header + sizeof(lp_surface_vertex) * header.vertex_count;
    LP_TRY(lp_buffer_resize(out, indices_at + sizeof(uint32_t) * indices, err));
    memcpy(out->data, &header, sizeof header);
    put_vertices(net, &header, (lp_surface_vertex *)(out->data + sizeof header));
    put_triangles(net, (uint32_t *)(out->data + indices_at));
    return LP_OK;
}

lp_status lp_surface_write(const lp_surface_grid *grid, const lp_surface_slab *slabs,
                           const bool *in_cavity, lp_buffer *out, lp_error *err) {
    mesh net = {.grid = grid, .slabs = slabs, .in_cavity = in_cavity};
    lp_buffer *buffers[] = {&net.places.buffer, &net.normals.buffer, &net.sums.buffer,
                            &net.quads[OUTER].buffer, &net.quads[CAVITY].buffer};
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        *buffers[i] = lp_buffer_like(&grid->first_levels.buffer);
    lp_status status = write_mesh(&net, out, err);
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        lp_buffer_release(buffers[i]);
    return status;
}
