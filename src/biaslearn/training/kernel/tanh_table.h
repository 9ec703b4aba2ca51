// tanh |x| as 32 cubics, worked out by the compiler.
//
// A piece's number is five bits of the float |x| + 0.5: two of the exponent and three of the
// mantissa. So pieces are 1/16 wide near 0 and 1/2 wide near 7, and the last is the constant 1.
#pragma once

namespace biaslearn {

struct TanhTable {
  static constexpr float kOffset = 0.5f, kLimit = 7.25f;
  alignas(64) float coefficients[4][32] = {};  // [power][piece]

  constexpr TanhTable() {
    double start = 0;
    for (int count = 0; count < 31; ++count) {
      const double width = (1 << count / 8) / 16.0;
      Interpolate(Piece(count), start, width);
      start += width;
    }
    coefficients[0][Piece(31)] = 1;
  }

 private:
  // The exponent of 0.5 ends in the bits 10, so the first piece is number 16.
  static constexpr int Piece(int count) { return (count + 16) % 32; }

  // Lambert's continued fraction.
  static constexpr double Exact(double x) {
    double tail = 61;
    for (int odd = 59; odd > 0; odd -= 2) tail = odd + x * x / tail;
    return x / tail;
  }

  // Newton's form through four points. The ends are among them, so that the pieces join.
  constexpr void Interpolate(int piece, double start, double width) {
    const double x[4] = {start, start + 0.293 * width, start + 0.707 * width, start + width};
    double c[4] = {Exact(x[0]), Exact(x[1]), Exact(x[2]), Exact(x[3])};
    for (int order = 1; order < 4; ++order)
      for (int i = 3; i >= order; --i) c[i] = (c[i] - c[i - 1]) / (x[i] - x[i - order]);
    for (int node = 2; node >= 0; --node)
      for (int i = node; i < 3; ++i) c[i] -= x[node] * c[i + 1];
    for (int power = 0; power < 4; ++power) coefficients[power][piece] = float(c[power]);
  }
};

constexpr TanhTable kTanhTable;

}  // namespace biaslearn
