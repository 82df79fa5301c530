// In-place radix-2 Fourier transforms of several signals.

#include <math.h>

#include "../sequential/common.h"

typedef struct {
    double re, im;
} Complex;

static void reorder(Complex* signal, int bits) {
    for (int i = 0; i < 1 << bits; i++) {
        int mirrored = 0;
        for (int bit = 0; bit < bits; bit++)
            mirrored |= (i >> bit & 1) << (bits - 1 - bit);
        if (i < mirrored) {
            Complex kept = signal[i];
            signal[i] = signal[mirrored];
            signal[mirrored] = kept;
        }
    }
}

static void transform(Complex* signal, int bits, const Complex* roots) {
    int n = 1 << bits;
    reorder(signal, bits);
    for (int half = 1, stride = n / 2; half < n; half *= 2, stride /= 2)
        for (int start = 0; start < n; start += 2 * half)
            for (int k = 0; k < half; k++) {
                Complex w = roots[k * stride], a = signal[start + k], b = signal[start + k + half];
                Complex turned = {w.re * b.re - w.im * b.im, w.re * b.im + w.im * b.re};
                signal[start + k] = (Complex){a.re + turned.re, a.im + turned.im};
                signal[start + k + half] = (Complex){a.re - turned.re, a.im - turned.im};
            }
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "LOG2_LENGTH SIGNALS", 24);
    int bits = arguments.first, signals = arguments.second;
    size_t n = (size_t)1 << bits;
    Complex *samples = allocate(n * signals, sizeof *samples), *roots = allocate(n, sizeof *roots);
    for (size_t i = 0; i < n * signals; i++)
        samples[i].re = random_fraction(&arguments.seed);
    for (size_t k = 0; k < n / 2; k++)
        roots[k] = (Complex){cos(2 * M_PI * k / n), -sin(2 * M_PI * k / n)};

    swarm_roi_begin();
    for (int s = 0; s < signals; s++)
        transform(samples + s * n, bits, roots);
    swarm_roi_end();

    print_checksum(checksum(0, samples, n * signals * sizeof *samples));
}
