#include "su3.h"

static Complex conjugate(Complex z) { return (Complex){z.real, -z.imaginary}; }

static void add_product(Complex* sum, Complex a, Complex b) {
    sum->real += a.real * b.real - a.imaginary * b.imaginary;
    sum->imaginary += a.real * b.imaginary + a.imaginary * b.real;
}

void multiply(const Matrix* a, const Matrix* b, Matrix* product) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            Complex sum = {0, 0};
            for (int k = 0; k < 3; k++)
                add_product(&sum, a->e[i][k], b->e[k][j]);
            product->e[i][j] = sum;
        }
}

void multiply_by_adjoint(const Matrix* a, const Matrix* b, Matrix* product) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            Complex sum = {0, 0};
            for (int k = 0; k < 3; k++)
                add_product(&sum, a->e[i][k], conjugate(b->e[j][k]));
            product->e[i][j] = sum;
        }
}

void multiply_adjoint_by(const Matrix* a, const Matrix* b, Matrix* product) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            Complex sum = {0, 0};
            for (int k = 0; k < 3; k++)
                add_product(&sum, conjugate(a->e[k][i]), b->e[k][j]);
            product->e[i][j] = sum;
        }
}

void add_scaled(Matrix* sum, const Matrix* term, double scale) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            sum->e[i][j].real += scale * term->e[i][j].real;
            sum->e[i][j].imaginary += scale * term->e[i][j].imaginary;
        }
}
