// `spanfit report`.
#include "spanfit/report.h"

#include <memory>

#include "commands.h"
#include "flags.h"
#include "html_report.h"
#include "output_check.h"
#include "terminal.h"

namespace spanfit::cli {
namespace {

constexpr const char* kReportExamples = R"(Examples:
  spanfit report m.spanfit -o m.html                   one page, for a browser
  spanfit report e.spanfit > basis.html

A model does not hold its samples. To plot them too, give --report to fit or learn.)";

struct ReportArguments {
  std::string model_path;
  std::string output_path = "-";
  Execution execution;
};

std::string draw_model_file(const ReportArguments& arguments) {
  const ProgressLine progress(arguments.execution, "drawing");
  return draw(read_model_file(arguments.model_path), progress.get_execution());
}

void run_report(const ReportArguments& arguments) {
  check_outputs({{"--output", arguments.output_path}}, {arguments.model_path});
  write_html_report(arguments.output_path, arguments.model_path, {}, draw_model_file(arguments));
}

}  // namespace

void configure_report_command(CLI::App& app) {
  const auto arguments = std::make_shared<ReportArguments>();
  app.footer(kReportExamples);
  app.add_option("MODEL", arguments->model_path, "A saved model of any kind")->required();
  app.add_option("-o,--output", arguments->output_path, "An HTML file. Default: standard output");
  add_threads_flag(app, arguments->execution);
  app.callback([arguments] { run_report(*arguments); });
}

}  // namespace spanfit::cli
