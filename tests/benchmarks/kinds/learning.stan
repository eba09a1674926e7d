// Reinforcement learning by the delta rule, with a rate and a temperature for each subject.
data {
  int S;
  int T;
  int K;
  array[S, T] int choice;
  array[S, T] real reward;
}
parameters {
  vector[S] a;
  vector[S] b;
}
model {
  for (s in 1:S) {
    vector[K] value = zeros_vector(K);
    for (t in 1:T) {
      target += categorical_logit_lpmf(choice[s, t] | exp(b[s]) * value);
      value[choice[s, t]] += inv_logit(a[s]) * (reward[s, t] - value[choice[s, t]]);
    }
  }
}
