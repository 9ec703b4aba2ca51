// Epochs, validation and early stopping for one run. loop.py is the reference that this follows.

constexpr float kSameError = 5e-7f;
// Python sees an interrupt after about this many products of a weight and an example.
constexpr double kWorkBetweenPolls = 2e8;

struct Workspace {
  float* scratch;
  float *train_scales, *validation_scales;  // 0 for a task that has stopped
  float *mean_scales, *objective_scales;
  Score* scores;
};

static float Sum(const float* values, ptrdiff_t count) {
  Vec totals[kSums] = {};
  for (ptrdiff_t at = 0; at < count; at += kLanes) totals[0] += LoadFirst(values + at, count - at);
  float sums[kSums];
  StoreSums(sums, totals, kSums);
  return sums[0];
}

static bool IsBetter(const Schedule& schedule, Score score, const Progress& best) {
  const bool tied = !schedule.error_counts || fabsf(score.error - best.score_error) <= kSameError;
  return tied ? score.loss < best.score_loss : score.error < best.score_error;
}

// Scores the nets, keeps those that are the best so far, and says whether any task trains on.
static bool Validate(const Run& run, const Workspace& work, long long epoch) {
  const Schedule& schedule = run.schedule;
  const float* weights = run.memory + run.tape.weights;
  const ptrdiff_t size = run.net.parameters;
  Scores(run.net, run.validation, weights, work.validation_scales, run.tasks, work.scratch,
         work.scores);

  Score mean = {};
  float losses = 0;
  bool one_that_counts_is_better = false;
  for (int task = 0; task < run.tasks; ++task) {
    const Score own = work.scores[task];
    const float share = run.factors[task].stop_weight;
    mean.error += share * own.error, mean.loss += share * own.loss, losses += own.loss;
    if (share > 0 && run.progress[task].running > 0)
      one_that_counts_is_better |= IsBetter(schedule, own, run.progress[task]);
  }
  const bool finite = isfinite(Sum(weights, run.tasks * size) + losses);

  bool any_better = false, any_running = false;
  for (int task = 0; task < run.tasks; ++task) {
    Progress& progress = run.progress[task];
    if (progress.running <= 0) continue;
    const Score own = work.scores[task], score = schedule.stops_tasks_apart ? own : mean;
    // A task with no say in stopping follows those that have one.
    const bool follows = schedule.stops_tasks_apart && !(run.factors[task].stop_weight > 0);
    if (finite && (follows ? one_that_counts_is_better : IsBetter(schedule, score, progress))) {
      progress = {own.error, own.loss, score.error, score.loss, float(epoch), 0, 0};
      memcpy(run.best_weights + task * size, weights + task * size, size * sizeof(float));
      any_better = true;
    }
    const bool goes_on =
        finite && epoch < schedule.max_epochs && epoch - progress.best_epoch < schedule.patience;
    progress.epoch = epoch, progress.running = finite ? goes_on : -1;
    if (!goes_on) work.train_scales[task] = work.validation_scales[task] = 0;
    any_running |= goes_on;
  }
  if (any_better) memcpy(run.best_learned, run.memory, run.tape.learned * sizeof(float));
  return any_running;
}

// Writes each task's mean training loss on the tape, for a method's own objective.
static void WriteLosses(const Run& run, const Workspace& work) {
  Scores(run.net, run.train, run.memory + run.tape.weights, work.mean_scales, run.tasks,
         work.scratch, work.scores);
  for (int task = 0; task < run.tasks; ++task)
    run.memory[run.tape.losses + task] = work.scores[task].loss;
}

// The factor on each task's summed loss in this epoch's gradient.
static const float* GradientScales(const Run& run, const Workspace& work) {
  if (run.tape.loss_factors < 0) return work.train_scales;
  for (int task = 0; task < run.tasks; ++task) {
    const float scale = work.train_scales[task];
    work.objective_scales[task] = scale ? scale * run.memory[run.tape.loss_factors + task] : 0;
  }
  return work.objective_scales;
}

static Outcome TrainIn(const Run& run, const Workspace& work) {
  const Schedule& schedule = run.schedule;
  const Tape& tape = run.tape;
  const float* weights = run.memory + tape.weights;
  float* gradient = run.memory + tape.net_gradient;
  const ptrdiff_t count = run.tasks * run.net.parameters;

  double work_of_epoch = tape.learned, work_done = 0;
  for (int task = 0; task < run.tasks; ++task) {
    run.progress[task] = {INFINITY, INFINITY, INFINITY, INFINITY, 0, 0, 1};
    work.train_scales[task] = run.factors[task].train_scale;
    work.validation_scales[task] = run.factors[task].validation_scale;
    work.mean_scales[task] = run.factors[task].mean_scale;
    work_of_epoch += (run.train.spans[task].examples + 100.0) * run.net.parameters;
  }
  memset(run.memory + tape.learned, 0, 2 * tape.learned * sizeof(float));
  memcpy(run.best_learned, run.memory, tape.learned * sizeof(float));
  memset(run.best_weights, 0, count * sizeof(float));

  Optimiser optimiser = {bool(schedule.adam), schedule.learning_rate, 1, schedule.momentum};
  double power1 = 1, power2 = 1;
  if (!Execute(run, 0, tape.objective, optimiser)) return kHostRaised;
  for (long long epoch = 1;; ++epoch) {
    if (schedule.adam) {
      optimiser.rate = schedule.learning_rate / (1 - (power1 *= kBeta1));
      optimiser.correction = 1 / sqrt(1 - (power2 *= kBeta2));
    }
    run.memory[tape.epoch] = epoch - 1;
    if (tape.loss_factors >= 0) WriteLosses(run, work);
    if (!Execute(run, tape.objective, tape.backward, optimiser)) return kHostRaised;
    const float* scales = GradientScales(run, work);
    Gradient(run.net, run.train, weights, scales, run.tasks, work.scratch, gradient);
    if (const float decay = 2 * schedule.weight_decay / run.tasks)
      for (ptrdiff_t at = 0; at < count; at += kLanes)
        StoreFirst(gradient + at, Load(gradient + at) + decay * Load(weights + at), count - at);
    if (!Execute(run, tape.backward, tape.end, optimiser) ||
        !Execute(run, tape.forward, tape.objective, optimiser))
      return kHostRaised;
    if (epoch % schedule.check_every == 0 && !Validate(run, work, epoch)) return kDone;
    if ((work_done += work_of_epoch) > kWorkBetweenPolls) {
      work_done = 0;
      if (!run.host.call(run.host.self, Host::kPoll)) return kHostRaised;
    }
  }
}

Outcome Train(const Run& run) {
  const ptrdiff_t scratch = ScratchFloats(run.net), tasks = run.tasks;
  void* block;
  if (posix_memalign(&block, 64, (scratch + 6 * tasks) * sizeof(float))) return kNoMemory;
  float *floats = static_cast<float*>(block), *rest = floats + scratch;
  const Outcome outcome = TrainIn(run, {floats, rest, rest + tasks, rest + 2 * tasks,
                                        rest + 3 * tasks, reinterpret_cast<Score*>(rest + 4 * tasks)});
  free(block);
  return outcome;
}
