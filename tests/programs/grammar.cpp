#include "tests/programs/grammar.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace warpfrog::programs {
namespace {

struct Rule {
  // Each stands here as often as its weight says.
  std::vector<std::string> choices;
  std::string gives_way_to;
  // Of a declaration.
  std::string block, name;
};

class Grammar {
 public:
  Grammar() {
    for (const char* name :
         {"variables.txt", "expressions.txt", "statements.txt", "corners.txt", "hierarchies.txt"}) {
      std::ifstream file(std::filesystem::path(GRAMMAR_FOLDER) / name);
      if (!file) throw std::runtime_error(std::string("cannot read the grammar's ") + name);
      for (std::string line; std::getline(file, line);) read(line);
    }
  }

  std::map<std::string, Rule> rules;
  // By each name that calls for one.
  std::map<std::string, const Rule*> declarations;

 private:
  void read(const std::string& line) {
    if (line.empty() || line[0] == '#') return;
    if (line[0] != ' ') return start_rule(line);
    std::vector<std::string>& choices = rule_->choices;
    if (line[2] == ' ') {
      for (auto choice = choices.end() - weight_; choice != choices.end(); ++choice) *choice += '\n' + line;
      return;
    }
    const std::size_t star = line.find_first_not_of("0123456789", 2);
    const bool is_weighted = star != std::string::npos && star > 2 && line[star] == '*';
    weight_ = is_weighted ? std::stoi(line) : 1;
    choices.insert(choices.end(), weight_, line.substr(is_weighted ? std::min(star + 2, line.size()) : 2));
  }

  void start_rule(const std::string& line) {
    const std::size_t colon = line.find(':');
    rule_ = &rules[line.substr(0, colon)];
    std::istringstream(line.substr(colon + 1)) >> rule_->gives_way_to;
    std::istringstream words(line.substr(0, colon));
    words >> rule_->block;
    while (words >> rule_->name) declarations[rule_->name] = rule_;
  }

  Rule* rule_ = nullptr;
  int weight_ = 1;
};

const Grammar& grammar() {
  static const Grammar grammar;
  return grammar;
}

// Moves `at` past it.
std::string read_name(const std::string& text, std::size_t& at) {
  const std::size_t first = at;
  while (at < text.size() && (std::isalnum(text[at]) != 0 || text[at] == '_')) ++at;
  return text.substr(first, at - first);
}

class Writer {
 public:
  explicit Writer(Random& random) : random_(random), max_depth_(1 + random.below(2)) {}

  RandomProgram write(const std::string& rule) {
    const std::string model = expand("  $" + rule + "\n", {}, 0);
    declare_mentioned(model);
    program_.text = block("functions", blocks_["functions"]) + block("data", blocks_["data"]) +
                    block("parameters", blocks_["parameters"]) +
                    block("transformed parameters", blocks_["transformed_parameters"]) +
                    block("model", model);
    program_.simulator =
        block("data", blocks_["size"]) + "generated quantities {\n" + blocks_["simulated"] + "}\n";
    program_.has_offsets = declared_.contains(grammar().declarations.at("shift"));
    return program_;
  }

 private:
  // Each with the depth of braces at which it was opened.
  using Scopes = std::vector<std::pair<std::string, int>>;

  static std::string block(const std::string& name, const std::string& body) {
    return body.empty() ? "" : name + " {\n" + body + "}\n";
  }

  const std::string& pick(const std::vector<std::string>& choices) {
    return choices[random_.below(static_cast<int>(choices.size()))];
  }

  std::string choose(const std::string& name, const Scopes& outer, int depth) {
    Scopes scopes = outer;
    const Rule& rule = grammar().rules.at(name);
    if (!rule.gives_way_to.empty() && (depth++ >= max_depth_ || random_.below(4) == 0))
      return choose(rule.gives_way_to, scopes, depth);
    std::vector<std::string> choices = rule.choices;
    for (auto& [scope, braces] : scopes) {
      braces = 0;
      const auto more = grammar().rules.find(name + '@' + scope);
      if (more == grammar().rules.end()) continue;
      choices.insert(choices.end(), more->second.choices.begin(), more->second.choices.end());
    }
    return expand(pick(choices), scopes, depth);
  }

  std::string expand(const std::string& choice, Scopes scopes, int depth) {
    std::string text;
    int braces = 0;
    for (std::size_t at = 0; at < choice.size();) {
      const char letter = choice[at++];
      if (letter == '$') {
        const std::size_t bracket = choice[at] == '{' ? 1 : 0;
        text += choose(read_name(choice, at += bracket), scopes, depth);
        at += bracket;
      } else if (letter == '@') {
        scopes.emplace_back(read_name(choice, at), braces);
        ++at;
      } else {
        text += letter;
        braces += (letter == '{') - (letter == '}');
        while (!scopes.empty() && scopes.back().second > braces) scopes.pop_back();
      }
    }
    return text;
  }

  void declare_mentioned(const std::string& text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      const auto found = grammar().declarations.find(read_name(text, at));
      if (found != grammar().declarations.end() && declared_.insert(found->second).second)
        declare(*found->second);
    }
  }

  void declare(const Rule& rule) {
    std::string text = expand(pick(rule.choices), {}, 0);
    declare_mentioned(text);
    if (rule.block == "size") {
      program_.sizes[rule.name] = {{}, {std::stod(text)}};
      text = "int " + rule.name + ";";
      blocks_["data"] += "  " + text + '\n';
    } else if (rule.block == "data") {
      blocks_["simulated"] += "  " + text + '\n';
      text = text.substr(0, std::min(text.find(" ="), text.find(';'))) + ';';
    }
    blocks_[rule.block] += "  " + text + '\n';
  }

  Random& random_;
  int max_depth_;
  std::set<const Rule*> declared_;
  std::map<std::string, std::string> blocks_;
  RandomProgram program_;
};

}  // namespace

Model RandomProgram::bind(std::uint32_t seed) const {
  const Model simulation(Program::from_text(simulator, "simulator.stan"), sizes, seed);
  Data data = sizes;
  std::size_t count = 0;
  for (const Variable& variable : simulation.output_variables()) {
    std::size_t size = 1;
    for (const int length : variable.dims) size *= length;
    data[variable.name] = {variable.dims, std::vector<double>(size)};
    count += size;
  }
  std::vector<double> numbers(count);
  simulation.interpret_outputs({}, seed, 1, numbers);
  auto next = numbers.begin();
  for (const Variable& variable : simulation.output_variables()) {
    for (double& value : data[variable.name].values) value = *next++;
  }
  return {Program::from_text(text), data, seed};
}

RandomProgram generate(const std::string& rule, Random& random) { return Writer(random).write(rule); }

}  // namespace warpfrog::programs
