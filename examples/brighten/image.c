#include <stddef.h>
#include <stdint.h>

struct image {
    uint8_t *pixels;
    size_t count;
};

/* Moves each pixel a quarter of the way to white. */
void brighten(struct image *image) {
    for (size_t i = 0; i < image->count; i++)
        image->pixels[i] += (255 - image->pixels[i]) / 4;
}
