/* Comes before a C or C++ snippet. It includes nothing, so the snippet's feature macros still work. */
#pragma GCC system_header

/* benchbot reads the parameters from the text; to the compiler they are empty declarations. */
#define PARAMS(name, ...) struct benchbot_axis_##name
#define PARAMS_RANGE(name, first, stop) struct benchbot_axis_##name

/* Return BYTES(buffer, size) to have a buffer compared between the sides. */
typedef struct { const void *data; __SIZE_TYPE__ size; } benchbot_bytes;
static __inline__ benchbot_bytes BYTES(const void *data, __SIZE_TYPE__ size) {
    benchbot_bytes bytes = {data, size};
    return bytes;
}
