// Arithmetic on 3×3 complex matrices. A result never shares memory with a factor.
#pragma once

typedef struct {
    double real, imaginary;
} Complex;

typedef struct {
    Complex e[3][3];
} Matrix;

void multiply(const Matrix* a, const Matrix* b, Matrix* product);
void multiply_by_adjoint(const Matrix* a, const Matrix* b, Matrix* product);
void multiply_adjoint_by(const Matrix* a, const Matrix* b, Matrix* product);
void add_scaled(Matrix* sum, const Matrix* term, double scale);
