#include "core/lang/argument_names.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <sstream>
#include <vector>

#include "core/lang/assist.h"
#include "core/stanlib/distributions/distribution.h"

namespace credence::lang {
namespace {

using Names = std::vector<std::string>;

/// Each entry has functions or families, and the names for each number of arguments that they take.
const std::multimap<std::string, Names, std::less<>>& listedNames() {
  static const auto names = [] {
    const auto wordsOf = [](const char* text) {
      std::istringstream words(text);
      return Names(std::istream_iterator<std::string>(words), {});
    };
    std::multimap<std::string, Names, std::less<>> all;
    for (const auto& [functions, arguments] : std::initializer_list<std::pair<const char*, const char*>>{
             {"bernoulli_logit_glm poisson_log_glm categorical_logit_glm", "y x intercept coefficients"},
             {"binomial_logit_glm", "y trials x intercept coefficients"},
             {"neg_binomial_2_log_glm", "y x intercept coefficients precision"},
             {"normal_id_glm", "y x intercept coefficients scale"},
             {"ordered_logistic_glm", "y x coefficients cutpoints"},
             {"ordered_logistic ordered_probit", "y location cutpoints"},
             {"categorical multinomial", "y probabilities"},
             {"categorical_logit multinomial_logit", "y log_odds"},
             {"dirichlet dirichlet_multinomial", "y concentrations"},
             {"lkj_corr lkj_corr_cholesky", "y shape"},
             {"wishart inv_wishart", "y degrees_of_freedom scale"},
             {"wishart_cholesky inv_wishart_cholesky", "y degrees_of_freedom scale_factor"},
             {"multi_normal", "y mean covariance"},
             {"multi_normal_prec", "y mean precision"},
             {"multi_normal_cholesky", "y mean covariance_factor"},
             {"multi_student_t", "y degrees_of_freedom location scale"},
             {"multi_student_t_cholesky", "y degrees_of_freedom location scale_factor"},
             {"wiener", "y boundary delay bias drift"},
             {"block", "x first_row first_column rows columns"},
             {"segment", "x first count"},
             {"head tail", "x count"},
             {"sub_col sub_row", "x row column count"},
             {"rep_vector rep_row_vector rep_array rep_matrix", "value count"},
             {"rep_matrix rep_array", "value rows columns"},
             {"to_matrix", "x rows columns"},
             {"linspaced_array linspaced_int_array linspaced_vector linspaced_row_vector",
              "count lower upper"},
             {"one_hot_array one_hot_int_array one_hot_vector one_hot_row_vector", "size position"},
             {"log_mix", "share first_log_density second_log_density"},
             {"log_mix", "shares log_densities"},
             {"diag_pre_multiply", "diagonal x"},
             {"diag_post_multiply quad_form_diag add_diag", "x diagonal"},
             {"gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov", "x scale length_scale"},
             {"gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov",
              "x1 x2 scale length_scale"},
             {"gp_periodic_cov", "x scale length_scale period"},
             {"gp_periodic_cov", "x1 x2 scale length_scale period"},
             {"hmm_marginal hmm_hidden_state_prob hmm_latent_rng", "log_densities transitions initial"},
             {"csr_matrix_times_vector", "rows columns values column_indices row_starts x"},
             {"csr_to_dense_matrix", "rows columns values column_indices row_starts"},
             {"inc_beta", "a b x"},
             {"inv_inc_beta", "a b p"},
             {"gamma_p gamma_q", "shape x"},
             {"quantile", "x p"},
             {"pow", "base exponent"},
             {"atan2", "y x"}}) {
      for (const std::string& function : wordsOf(functions)) all.emplace(function, wordsOf(arguments));
    }
    return all;
  }();
  return names;
}

Names namesOf(std::string_view function, std::size_t count) {
  const auto listed = [](std::string_view name, std::size_t size) {
    for (auto [entry, end] = listedNames().equal_range(name); entry != end; ++entry) {
      if (entry->second.size() == size) return entry->second;
    }
    return Names();
  };
  if (Names own = listed(function, count); !own.empty() || function.find('_') == std::string_view::npos)
    return own;
  const std::string_view family = function.substr(0, function.rfind('_'));
  const std::size_t skipped = function.ends_with("_rng") ? 1 : 0;
  Names names = listed(family, count + skipped);
  if (const stanlib::Distribution* distribution = stanlib::findDistribution(family)) {
    for (const stanlib::Argument& argument : distribution->arguments) {
      std::string& name = names.emplace_back(argument.name.substr(argument.name.starts_with("the ") ? 4 : 0));
      std::ranges::replace(name, ' ', '_');
    }
  }
  if (names.size() != count + skipped) return {};
  if (skipped > 0) names.erase(names.begin());
  return names;
}

}  // namespace

std::string withArgumentNames(std::string_view function, std::string_view signature) {
  const std::vector<std::string_view> arguments = argumentsOf(signature);
  const Names names = namesOf(function, arguments.size());
  std::string text(signature);
  for (std::size_t i = names.size(); i-- > 0;)
    text.insert(static_cast<std::size_t>(arguments[i].end() - signature.begin()), ' ' + names[i]);
  return text;
}

}  // namespace credence::lang
