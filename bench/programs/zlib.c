// Deflates standard input at three levels, writes each result, and checks that it inflates again.

#include <stdio.h>
#include <string.h>

#include "zlib.h"

enum { MOST_BYTES = 1 << 20 };

static Bytef text[MOST_BYTES], packed[2 * MOST_BYTES], unpacked[MOST_BYTES];

int main(void) {
    uLong size = fread(text, 1, sizeof text, stdin);
    printf("%08lx %08lx\n", crc32(0, text, size), adler32(1, text, size));
    for (int level = 1; level <= 9; level += 4) {
        uLongf packed_size = sizeof packed, unpacked_size = sizeof unpacked;
        if (compress2(packed, &packed_size, text, size, level) != Z_OK ||
            uncompress(unpacked, &unpacked_size, packed, packed_size) != Z_OK ||
            unpacked_size != size || memcmp(unpacked, text, size) != 0)
            return 1;
        fwrite(packed, 1, packed_size, stdout);
    }
}
