// Extraction, naming and validation of the columns of samples.
#pragma once

#include <string>

#include "report/plot/plot.h"
#include "spanfit/report.h"

namespace spanfit::internal::drawing {

Numbers copy_column(View<double> values, Index column = 0);
Numbers copy_column_part(const Values& values, Index column, bool imaginary);
/// The label of a column of y or, if it has none, its number.
std::string get_value_name(const Labels& labels, Index column, Index columns);
/// Throws Error if `samples` is not empty and does not match `dim`, `columns` and `is_real`.
void validate_samples(const ReportSamples& samples, Index dim, Index columns, bool is_real);

}  // namespace spanfit::internal::drawing
