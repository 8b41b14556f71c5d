// Mean shift, one seed a work group. It mirrors `_climb` in cpu.py; forest.py describes the arrays.
// All items of a group walk the tree together and share out the Gaussians, so that a few seeds among many samples
// still fill the device. The host defines the constants in capitals.

#define FIELDS (1 + 2 * DIMENSIONS)
#define SUMS FIELDS // the density, then each axis's pull, then each axis's moment
#define MAX_LEVELS 10

float box_distance(__global const float *boxes, int first_node, int child, const float *position)
{
    __global const float *box = boxes + (size_t)(first_node + child / LANES) * 3 * DIMENSIONS * LANES + child % LANES;
    float distance = 0.0f;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        float below = box[axis * LANES] - position[axis];
        float above = position[axis] - box[(DIMENSIONS + axis) * LANES];
        float gap = fmax(fmax(below, above), 0.0f);
        distance += gap * gap * box[(2 * DIMENSIONS + axis) * LANES];
    }
    return distance;
}

void add_gaussian(__global const float *place, const float *position, float *sums)
{
    float gap[DIMENSIONS], precision[DIMENSIONS], distance = 0.0f;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        gap[axis] = place[(1 + axis) * LEAF] - position[axis];
        precision[axis] = place[(1 + DIMENSIONS + axis) * LEAF];
        distance += gap[axis] * gap[axis] * precision[axis];
    }
    float height = place[0] * exp2(fmax(-0.5f * M_LOG2E_F * distance, -40.0f));
    sums[0] += height;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        sums[1 + axis] += height * precision[axis];
        sums[1 + DIMENSIONS + axis] += height * precision[axis] * gap[axis];
    }
}

// Every item gets the very same totals, so that all take the same branches afterwards.
void add_across_group(float *sums, __local float *shared)
{
    int item = get_local_id(0), size = get_local_size(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int field = 0; field < SUMS; field++)
        shared[item * SUMS + field] = sums[field];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int field = item; field < SUMS; field += size)
        for (int other = 1; other < size; other++)
            shared[field] += shared[other * SUMS + field];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int field = 0; field < SUMS; field++)
        sums[field] = shared[field];
}

__kernel void climb(
    __global const float *leaves,
    __global const float *boxes,
    __global const int *leaf_starts,
    __global const int *box_starts,
    __global const int *groups,
    __global float *points,
    __local float *shared,
    int max_steps,
    float tolerance,
    float reach)
{
    int seed = get_group_id(0), item = get_local_id(0), size = get_local_size(0);
    __global float *point = points + (size_t)seed * FIELDS;
    int first_leaf = leaf_starts[groups[seed]];
    int leaf_count = leaf_starts[groups[seed] + 1] - first_leaf;

    // A child on level n spans 8 ** n leaves.
    int first_nodes[MAX_LEVELS], top = 0;
    first_nodes[0] = box_starts[groups[seed]];
    for (; leaf_count > LANES << 3 * top; top++)
        first_nodes[top + 1] = first_nodes[top] + ((leaf_count - 1) >> 3 * (top + 1)) + 1;

    float density = point[0], position[DIMENSIONS], precision[DIMENSIONS], last_step[DIMENSIONS];
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        position[axis] = point[1 + axis];
        precision[axis] = point[1 + DIMENSIONS + axis];
        last_step[axis] = 0.0f;
    }

    for (int number = 0; number < max_steps; number++) {
        float sums[SUMS] = {0.0f}, step[DIMENSIONS];
        int place = item;
        for (int leaf = 0; leaf < leaf_count;) {
            int skip = 0;
            for (int level = top; level >= 0 && !skip; level--) {
                int span = 1 << 3 * level;
                if ((leaf & (span - 1)) == 0
                    && box_distance(boxes, first_nodes[level], leaf >> 3 * level, position) >= reach * reach)
                    skip = span;
            }
            if (!skip) {
                for (; place < LEAF; place += size)
                    add_gaussian(leaves + (size_t)(first_leaf + leaf) * FIELDS * LEAF + place, position, sums);
                place -= LEAF;
            }
            leaf += max(skip, 1);
        }
        add_across_group(sums, shared);
        density = sums[0];

        float length = 0.0f, last_length = 0.0f, agreement = 0.0f;
        for (int axis = 0; axis < DIMENSIONS; axis++) {
            step[axis] = 0.0f;
            if (sums[1 + axis] > 0.0f) {
                step[axis] = sums[1 + DIMENSIONS + axis] / sums[1 + axis];
                precision[axis] = sums[1 + axis] / density;
            }
            length += step[axis] * step[axis] * precision[axis];
            last_length += last_step[axis] * last_step[axis] * precision[axis];
            agreement += step[axis] * last_step[axis] * precision[axis];
        }
        float stretch = number & 1 ? 1.0f : 1.0f / (1.0f - GREATEST_RATE);
        if (number & 1 && agreement > 0.9f * sqrt(length * last_length)) {
            float rate = fmin(agreement / last_length, GREATEST_RATE);
            stretch = fmax(1.0f, fmin(1.0f / (1.0f - rate), LONGEST_LEAP * rsqrt(length)));
        }
        for (int axis = 0; axis < DIMENSIONS; axis++) {
            position[axis] += step[axis] * (number & 1 ? stretch : 1.0f);
            last_step[axis] = step[axis];
        }
        if (length * stretch * stretch < tolerance * tolerance)
            break;
    }

    barrier(CLK_GLOBAL_MEM_FENCE); // every item has read the seed
    if (item)
        return;
    point[0] = density;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        point[1 + axis] = position[axis];
        point[1 + DIMENSIONS + axis] = precision[axis];
    }
}
