// Only the grammar of muparserx is used. Its built-in packages read "2k" as 2000, treat "x = 1" as
// assignment, order complex numbers, and give pow(-2, 2) an imaginary part, so none is loaded.
#include "io/problem/expression.h"

#include <mpParser.h>
#include <mpValReader.h>

#include <algorithm>
#include <array>
#include <list>
#include <memory>
#include <mutex>
#include <numbers>

#include "core/runtime/check.h"
#include "io/problem/operations.h"

namespace spanfit::internal::formats {
namespace {

constexpr Index kMaxAxisCount = 3;
constexpr std::array<std::string_view, 6> kInputNames = {"x", "y", "z", "nx", "ny", "nz"};
constexpr std::size_t kMaxDefinitionDepth = 100;  // Bounds the recursion.

struct NamedConstant {
  const char* name;
  Complex value;
};

constexpr NamedConstant kNamedConstants[] = {
    {"e", std::numbers::e}, {"i", {0, 1}}, {"pi", std::numbers::pi}};

bool is_builtin_name(const std::string& name) {
  const auto has_name = [&](const auto& entry) { return name == entry.name; };
  return std::ranges::any_of(get_named_functions(), has_name) ||
         std::ranges::any_of(kNamedConstants, has_name);
}

// Adapts an Operation to an operator or function of muparserx. A Boolean argument counts as 0 or 1.
template <class Base>
class OperationToken : public Base {
 public:
  template <class... Arguments>
  explicit OperationToken(const Operation& operation, Arguments... arguments)
      : Base(arguments...), operation_(&operation) {}

  void Eval(mup::ptr_val_type& result, const mup::ptr_val_type* arguments, int count) override {
    if (operation_->kind == OperationKind::kOrdering && arguments[0]->GetType() == 'b') {
      throw Error("comparisons do not chain; write a < x && x < b");
    }
    const Complex value =
        operation_->apply(arguments[0]->GetComplex(), arguments[count - 1]->GetComplex());
    if (operation_->kind == OperationKind::kNumeric) {
      // An imaginary part of -0 would select the lower side of the branch cut of sqrt and log.
      *result = Complex(value.real(), value.imag() + 0.0);
    } else {
      *result = value != 0.0;
    }
  }
  const char* GetDesc() const override { return ""; }
  mup::IToken* Clone() const override { return new OperationToken(*this); }

 private:
  const Operation* operation_;
};

int get_precedence(const Operation& operation) {
  const std::string_view name = operation.name;
  if (name == "||") return mup::prLOGIC_OR;
  if (name == "&&") return mup::prLOGIC_AND;
  if (name == "==" || name == "!=") return mup::prRELATIONAL1;
  if (operation.kind == OperationKind::kOrdering) return mup::prRELATIONAL2;
  if (name == "+" || name == "-") return mup::prADD_SUB;
  return name == "*" || name == "/" ? mup::prMUL_DIV : mup::prPOW;
}

void define_builtins(mup::ParserX& parser) {
  parser.AddValueReader(new mup::DblValReader);
  for (const Operation& operation : get_binary_operators()) {
    const int precedence = get_precedence(operation);
    const auto associativity = precedence == mup::prPOW ? mup::oaRIGHT : mup::oaLEFT;
    parser.DefineOprt(mup::TokenPtr<mup::IOprtBin>(
        new OperationToken<mup::IOprtBin>(operation, operation.name, precedence, associativity)));
  }
  for (const Operation& operation : get_unary_operators()) {
    parser.DefineInfixOprt(mup::TokenPtr<mup::IOprtInfix>(
        new OperationToken<mup::IOprtInfix>(operation, operation.name, mup::prINFIX)));
  }
  for (const Operation& operation : get_named_functions()) {
    parser.DefineFun(mup::ptr_cal_type(new OperationToken<mup::ICallback>(
        operation, mup::cmFUNC, operation.name, operation.arity)));
  }
  for (const NamedConstant& constant : kNamedConstants) {
    parser.DefineConst(constant.name, mup::Value(constant.value));
  }
}

bool is_identifier_character(unsigned char character) {
  return std::isalnum(character) != 0 || character == '_';
}

// The distinct words of a formula that do not start like a number, in order of appearance.
Strings find_identifiers(const std::string& text) {
  Strings identifiers;
  for (auto begin = text.begin(); begin != text.end();) {
    const bool is_number = std::isdigit(static_cast<unsigned char>(*begin)) != 0 || *begin == '.';
    const auto end = std::find_if_not(begin, text.end(), [&](char character) {
      return is_identifier_character(character) || (is_number && character == '.');
    });
    if (!is_number && end != begin) append_if_absent({begin, end}, identifiers);
    begin = std::max(end, begin + 1);
  }
  return identifiers;
}

[[noreturn]] void throw_formula_error(const Formula& formula, std::string_view cause) {
  throw Error(fmt::format("{}: {}", formula.location, cause));
}

[[noreturn]] void throw_syntax_error(const Formula& formula, std::string_view cause) {
  throw_formula_error(formula, fmt::format("cannot read \"{}\": {}", formula.text, cause));
}

// Rejects the strings, arrays and comments that the grammar would accept.
void check_characters(const Formula& formula) {
  constexpr std::string_view kPunctuation = " .,()+-*/^<>=!&|?:";
  const std::string& text = formula.text;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (is_identifier_character(text[i]) || kPunctuation.find(text[i]) != std::string::npos)
      continue;
    throw_syntax_error(formula, fmt::format("an unknown character starts \"{}\"", text.substr(i)));
  }
  if (text.find_first_not_of(' ') == std::string::npos) throw_formula_error(formula, "it is empty");
}

// muparserx accepts a ? and its : on different sides of a parenthesis or comma.
void check_conditionals(const Formula& formula) {
  std::vector<Index> unmatched_counts = {0};  // Of ?, at each level of parentheses.
  for (const char character : formula.text + ')') {
    if (unmatched_counts.empty()) return;
    const Index count = unmatched_counts.back() += (character == '?') - (character == ':');
    if (count < 0 || (count > 0 && (character == ')' || character == ','))) {
      throw_syntax_error(formula, "each ? needs its own :");
    }
    if (character == '(') unmatched_counts.push_back(0);
    if (character == ')') unmatched_counts.pop_back();
  }
}

[[noreturn]] void throw_unknown_name(const Formula& formula, const std::string& name) {
  Strings functions;
  for (const Operation& function : get_named_functions()) functions.emplace_back(function.name);
  throw_formula_error(formula,
                      fmt::format("'{}' is not known. There are x, y, z, nx, ny, nz, k, e, i, pi, "
                                  "the names in [define], and the functions {}",
                                  name, join_strings(functions)));
}

// A formula and the definitions that it depends on, in topological order. Each is evaluated once
// for each point.
class FormulaProgram {
 public:
  FormulaProgram(const Formula& formula, const Definitions& definitions) {
    Strings definition_stack;
    add_step("", formula, definitions, definition_stack);
  }

  const Strings& get_used_inputs() const { return used_inputs_; }

  std::vector<Complex> evaluate(View<double> x, View<double> normals) {
    const std::lock_guard lock(mutex_);
    std::vector<Complex> values(x.rows);
    for (Index row = 0; row < x.rows; ++row) {
      for (Index axis = 0; axis < kMaxAxisCount; ++axis) {
        inputs_[axis] = axis < x.cols ? x(row, axis) : 0.0;
        inputs_[kMaxAxisCount + axis] = axis < normals.cols ? normals(row, axis) : 0.0;
      }
      for (Step& step : steps_) evaluate_step(step);
      values[row] = steps_.back().value.GetComplex();
    }
    return values;
  }

 private:
  struct Step {
    std::string name;  ///< Empty unless the formula is a definition.
    Formula formula;
    mup::Value value{0.0};
    mup::ParserX parser{0};
  };

  static void evaluate_step(Step& step) {
    try {
      step.value = step.parser.Eval();
    } catch (const mup::ParserError& error) {
      throw_syntax_error(step.formula, error.GetCode() == mup::ecTYPE_CONFLICT
                                           ? "the condition before ? must be a comparison"
                                           : error.GetMsg());
    } catch (const Error& error) {
      throw_formula_error(step.formula, error.what());
    }
  }

  mup::Value* add_step(const std::string& name, const Formula& formula,
                       const Definitions& definitions, Strings& definition_stack) {
    check_characters(formula);
    check_conditionals(formula);
    Strings variable_names;
    std::vector<mup::Value*> variables;
    for (const std::string& identifier : find_identifiers(formula.text)) {
      if (is_builtin_name(identifier)) continue;
      variable_names.push_back(identifier);
      variables.push_back(resolve_variable(identifier, formula, definitions, definition_stack));
    }
    Step& step = steps_.emplace_back();
    step.name = name;
    step.formula = formula;
    try {
      define_builtins(step.parser);
      for (std::size_t i = 0; i < variables.size(); ++i) {
        step.parser.DefineVar(variable_names[i], mup::Variable(variables[i]));
      }
      step.parser.SetExpr(formula.text);
    } catch (const mup::ParserError& error) {
      throw_formula_error(formula, error.GetMsg());
    }
    evaluate_step(step);  // muparserx parses on the first evaluation.
    return &step.value;
  }

  mup::Value* resolve_variable(const std::string& name, const Formula& formula,
                               const Definitions& definitions, Strings& definition_stack) {
    for (std::size_t i = 0; i < kInputNames.size(); ++i) {
      if (name != kInputNames[i]) continue;
      append_if_absent(name, used_inputs_);
      return &inputs_[i];
    }
    for (Step& step : steps_) {
      if (step.name == name) return &step.value;
    }
    const auto definition = definitions.find(name);
    if (definition == definitions.end()) throw_unknown_name(formula, name);
    if (contains_string(definition_stack, name)) {
      throw_formula_error(formula, fmt::format("'{}' depends on itself", name));
    }
    if (definition_stack.size() == kMaxDefinitionDepth) {
      throw_formula_error(formula, "the definitions are nested too deeply");
    }
    definition_stack.push_back(name);
    mup::Value* value = add_step(name, definition->second, definitions, definition_stack);
    definition_stack.pop_back();
    return value;
  }

  std::vector<mup::Value> inputs_ = std::vector<mup::Value>(kInputNames.size(), mup::Value(0.0));
  Strings used_inputs_;
  std::list<Step> steps_;  // Parsers hold pointers to the values of earlier steps.
  std::mutex mutex_;
};

}  // namespace

Expression compile_formula(const Formula& formula, const Definitions& definitions) {
  const auto program = std::make_shared<FormulaProgram>(formula, definitions);
  return {program->get_used_inputs(), [program](View<double> x, View<double> normals) {
            return program->evaluate(x, normals);
          }};
}

bool is_definable_name(const std::string& name) {
  return find_identifiers(name) == Strings{name} && std::ranges::count(kInputNames, name) == 0 &&
         !is_builtin_name(name);
}

}  // namespace spanfit::internal::formats
