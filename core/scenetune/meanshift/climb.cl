// Mean shift, one seed a work item. It mirrors `_climb` in cpu.py; forest.py describes the arrays.
// The host defines the constants in capitals.

#define FIELDS (1 + 2 * DIMENSIONS)
#define MAX_LEVELS 10

bool out_of_reach(__global const float *boxes, int first_node, int child, const float *position)
{
    __global const float *box = boxes + (size_t)(first_node + child / LANES) * 3 * DIMENSIONS * LANES + child % LANES;
    float distance = 0.0f;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        float below = box[axis * LANES] - position[axis];
        float above = position[axis] - box[(DIMENSIONS + axis) * LANES];
        float gap = fmax(fmax(below, above), 0.0f);
        distance += gap * gap * box[(2 * DIMENSIONS + axis) * LANES];
    }
    return distance >= REACH * REACH;
}

float add_leaf(__global const float *leaf, const float *position, float *pull, float *moment)
{
    float density = 0.0f;
    for (int place = 0; place < LEAF; place++) {
        float gap[DIMENSIONS], precision[DIMENSIONS], distance = 0.0f;
        for (int axis = 0; axis < DIMENSIONS; axis++) {
            gap[axis] = leaf[(1 + axis) * LEAF + place] - position[axis];
            precision[axis] = leaf[(1 + DIMENSIONS + axis) * LEAF + place];
            distance += gap[axis] * gap[axis] * precision[axis];
        }
        float height = leaf[place] * exp2(fmax(-0.5f * M_LOG2E_F * distance, -40.0f));
        density += height;
        for (int axis = 0; axis < DIMENSIONS; axis++) {
            pull[axis] += height * precision[axis];
            moment[axis] += height * precision[axis] * gap[axis];
        }
    }
    return density;
}

__kernel void climb(
    __global const float *leaves,
    __global const float *boxes,
    __global const int *leaf_starts,
    __global const int *box_starts,
    __global const int *groups,
    __global float *points,
    int count,
    int max_steps,
    float tolerance)
{
    int seed = get_global_id(0);
    if (seed >= count)
        return;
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
        float pull[DIMENSIONS] = {0.0f}, moment[DIMENSIONS] = {0.0f}, step[DIMENSIONS];
        density = 0.0f;
        for (int leaf = 0; leaf < leaf_count;) {
            int skip = 0;
            for (int level = top; level >= 0 && !skip; level--) {
                int span = 1 << 3 * level;
                if ((leaf & (span - 1)) == 0 && out_of_reach(boxes, first_nodes[level], leaf >> 3 * level, position))
                    skip = span;
            }
            if (!skip)
                density += add_leaf(leaves + (size_t)(first_leaf + leaf) * FIELDS * LEAF, position, pull, moment);
            leaf += max(skip, 1);
        }

        float length = 0.0f, last_length = 0.0f, agreement = 0.0f, stretch = 1.0f;
        for (int axis = 0; axis < DIMENSIONS; axis++) {
            step[axis] = 0.0f;
            if (pull[axis] > 0.0f) {
                step[axis] = moment[axis] / pull[axis];
                precision[axis] = pull[axis] / density;
            }
            length += step[axis] * step[axis] * precision[axis];
            last_length += last_step[axis] * last_step[axis] * precision[axis];
            agreement += step[axis] * last_step[axis] * precision[axis];
        }
        if (number & 1 && agreement > 0.9f * sqrt(length * last_length)) {
            float rate = fmin(agreement / last_length, GREATEST_RATE);
            stretch = fmax(1.0f, fmin(1.0f / (1.0f - rate), LONGEST_LEAP * rsqrt(length)));
        }
        for (int axis = 0; axis < DIMENSIONS; axis++) {
            position[axis] += step[axis] * stretch;
            last_step[axis] = step[axis];
        }
        if (number & 1 && length * stretch * stretch < tolerance * tolerance)
            break;
    }

    point[0] = density;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        point[1 + axis] = position[axis];
        point[1 + DIMENSIONS + axis] = precision[axis];
    }
}
