// A real library: lz4, there and back, on text made of a few words.
#include <string.h>

#include "lz4.c"

enum { SIZE = 1 << 20 };
static char text[SIZE], packed[LZ4_COMPRESSBOUND(SIZE)], unpacked[SIZE];

int main(void) {
    const char *words[] = {"block ", "inst ", "call ", "address ", "of the ", "function\n", "is ", "counted "};
    unsigned random = 1;
    for (int at = 0; at < SIZE - 16; at += strlen(strcpy(text + at, words[random >> 29]))) random = random * 69069 + 1;
    for (int round = 0; round < 10; round++) {
        int size = LZ4_compress_default(text, packed, SIZE, sizeof packed);
        if (LZ4_decompress_safe(packed, unpacked, size, SIZE) != SIZE) return 1;
    }
    return memcmp(text, unpacked, SIZE) != 0;
}
