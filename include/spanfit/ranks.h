// One fit on several processes, each of which holds part of the data.
#pragma once

#include <functional>
#include <string>

#include "spanfit/error.h"

#pragma GCC visibility push(default)
namespace spanfit {

template <class T>
struct View;
struct Values;
struct PlaneWaveOptions;
struct PlaneWaveModel;
struct Functions;
struct EncoderOptions;
struct FunctionEncoder;

/// The processes that work together. Implement it with MPI, or any other way to pass bytes in
/// order. It is used only by the thread that calls the fit.
class Ranks {
 public:
  using Bytes = std::string;
  using Merge = std::function<void(Bytes& earlier, const Bytes& later)>;

  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual void send(int to, const Bytes& message) = 0;
  virtual Bytes receive(int from) = 0;

  /// Merges the parts of all ranks in rank order, up a binary tree, and gives each the result.
  Bytes combine(Bytes part, const Merge& merge);

  /// Runs `work` on every rank. If it throws on any, whenever that is, all throw one Error.
  void together(const std::function<void()>& work);
};

/// Fits the rows of all ranks, as if they were one table in rank order. Every rank calls it with
/// its own rows and the same options, and gets the same model.
PlaneWaveModel fit_plane_waves(Ranks& ranks, View<double> x, Values y,
                               const PlaneWaveOptions& options, View<double> sample_weight);

/// Likewise for functions on one grid, of which each rank holds some.
FunctionEncoder fit_encoder(Ranks& ranks, const Functions& functions, const EncoderOptions& options,
                            const FunctionEncoder* resume = nullptr);

}  // namespace spanfit
#pragma GCC visibility pop
