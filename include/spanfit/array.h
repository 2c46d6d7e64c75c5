// The two-dimensional arrays that every function takes and returns.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#pragma GCC visibility push(default)
namespace spanfit {

using Index = std::ptrdiff_t;
using Complex = std::complex<double>;

/// A read-only view of the caller's memory. Strides count elements.
template <class T>
struct View {
  const T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;

  View() = default;
  /// Contiguous and row-major.
  View(const T* data, Index rows, Index cols = 1) : View(data, rows, cols, cols, 1) {}
  View(const T* data, Index rows, Index cols, Index row_stride, Index col_stride)
      : data(data), rows(rows), cols(cols), row_stride(row_stride), col_stride(col_stride) {}
  /// One column.
  View(const std::vector<T>& column) : View(column.data(), std::ssize(column)) {}

  const T& operator()(Index row, Index col = 0) const {
    return data[row * row_stride + col * col_stride];
  }
  bool empty() const { return rows == 0 || cols == 0; }
  View columns(Index first, Index count = 1) const {
    return {data + first * col_stride, rows, count, row_stride, col_stride};
  }
};

/// A row-major array that owns its elements.
template <class T>
struct Array {
  Index rows = 0;
  Index cols = 0;
  std::vector<T> data;

  Array() = default;
  Array(Index rows, Index cols) : rows(rows), cols(cols), data(rows * cols) {}

  T& operator()(Index row, Index col = 0) { return data[row * cols + col]; }
  const T& operator()(Index row, Index col = 0) const { return data[row * cols + col]; }
  operator View<T>() const { return {data.data(), rows, cols}; }
  bool empty() const { return data.empty(); }
  bool operator==(const Array&) const = default;
};

/// A view of real or complex values, as their real and imaginary parts.
struct Values {
  View<double> real;
  View<double> imag;  ///< Empty for real values.

  Values() = default;
  Values(View<double> real, View<double> imag = {}) : real(real), imag(imag) {}
  Values(View<Complex> z) : real(part(z, 0)), imag(part(z, 1)) {}
  template <class T>
  Values(const Array<T>& array) : Values(View<T>(array)) {}
  template <class T>
  Values(const std::vector<T>& column) : Values(View<T>(column)) {}

  bool is_complex() const { return !imag.empty(); }
  Index rows() const { return real.rows; }
  Index cols() const { return real.cols; }
  Values columns(Index first, Index count = 1) const {
    return {real.columns(first, count), is_complex() ? imag.columns(first, count) : imag};
  }
  Complex operator()(Index row, Index col = 0) const {
    return {real(row, col), is_complex() ? imag(row, col) : 0.0};
  }

 private:
  static View<double> part(View<Complex> z, Index offset) {
    const double* first = z.empty() ? nullptr : reinterpret_cast<const double*>(z.data) + offset;
    return {first, z.rows, z.cols, 2 * z.row_stride, 2 * z.col_stride};
  }
};

}  // namespace spanfit
#pragma GCC visibility pop
