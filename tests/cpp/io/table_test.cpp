#include "spanfit/table.h"

#include <numeric>

#include "spanfit/column_name.h"
#include "support/matchers.h"

namespace spanfit::internal {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Every cell of the complete rows, row after row.
std::vector<Complex> numbers_in(std::string_view text, const TableOptions& options = {}) {
  const Table table = parse_table(text, options);
  std::vector<Index> columns(table.columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  const SharedValues taken = table.take(columns, table.incomplete_rows(columns));
  std::vector<Complex> numbers;
  for (Index row = 0; row < taken.values.rows(); ++row) {
    for (const Index col : columns) numbers.push_back(taken.values(row, col));
  }
  return numbers;
}

TEST(Table, ReadsTheSameNumbersHoweverTheyWereSaved) {
  for (const char* text : {
           "t,value\n0,1.5\n1,-20\n",
           "t,value\r\n0,1.5\r\n1,-20",
           "t,value\r0,1.5\r1,-20\r",
           "\xEF\xBB\xBFt;value\n0;1,5\n1;-20\n",
           "t\tvalue\n0\t1,5\n1\t-20\n",
           "  t    value\n  0    1.5\n  1  -20\n",
           "t value\n0 1,5\n1 -20\n",
           "t, value \n0, +1.5\n\n   \n1, −20\n,\n",
           "\"t\",\"value\"\n\"0\",\"1,5\"\n\"1\",\"-20\"\n",
           "t,value,\n0,1.5,\n1,-20,\n",
           "t,value\n0,1.5,\n1,-20,\n",
           "A title, of sorts\n\nYear,2020\nt,value\n0,1.5\n# a remark\n1,-20\n",
           "t,value\ns,mm\n0,1.5\n1,-20\n",
           "t,value\n-,-\n0,1.5\n1,-20\n",
           "sep=;\nt;value\n0;1.5\n1;-20\n",
           "# t value\n# more words here\n0,1.5\n1,-20\n",
           "Data:  t  value\n0.0D+00 0.15d1\n1E0 -2.0D+01\n",
           "t,value\n0,1.5\n0.5,\n0.7,NA\n#N/A,3\n1,-20\n",
           "t,value\nNA,NA\n0,1.5\nNaN,2\n0.5,-nan\n0.6,(nan+0j)\nNone,3\n0.7,<NA>\n1,-20\n",
           "t,value\n\"\"\n0,1.5\n\"\"\n1,-20\n",
           "t;value\n0;1,5\n0,5;NaN\n1;-20\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(numbers_in(text), ElementsAre(0.0, 1.5, 1.0, -20.0));
    const Table table = parse_table(text);
    EXPECT_EQ(table.label(0), "t");
    EXPECT_EQ(table.label(1), "value");
  }
}

TEST(Table, NeedsNoHeader) {
  EXPECT_THAT(numbers_in("0,1\n2,3\n"), ElementsAre(0.0, 1.0, 2.0, 3.0));
  EXPECT_EQ(parse_table("0,1\n2,3\n").label(1), "2");
}

TEST(Table, KeepsALastColumnThatIsMostlyEmpty) {
  EXPECT_THAT(numbers_in("0,1,\n2,3,\n4,5,6\n"), ElementsAre(4.0, 5.0, 6.0));
}

TEST(Table, KeepsAFirstRowThatIsMissing) {
  EXPECT_THAT(parse_table("t\nNA\n1\n2\n").incomplete_rows({0}), ElementsAre(0));
  EXPECT_THAT(parse_table("t\n\"\"\n1\n\"\"\n2\n").incomplete_rows({0}), ElementsAre(0, 2));
  EXPECT_THAT(parse_table("site,t\na,\nb,1\nc,2\n").incomplete_rows({1}), ElementsAre(0));
}

TEST(Table, KeepsAUnitWithItsName) {
  EXPECT_EQ(parse_table("t (s) value [mm]\n0 1\n").label(1), "value [mm]");
}

TEST(Table, ReadsComplexCells) {
  EXPECT_THAT(
      numbers_in("a,b\n5,1+2i\n(1-2j),-3e1j\n1e+1 + 2e-1i,4\n"),
      ElementsAre(5.0, Complex(1, 2), Complex(1, -2), Complex(0, -30), Complex(10, 0.2), 4.0));
}

TEST(Table, ReadsDatesAsSecondsSince1970) {
  EXPECT_THAT(
      numbers_in("t v\n1970-01-02 1\n2000-03-01 00:00:01.5 2\n2000-03-01T02:30+02:30 3\n"
                 "2000-02-29T23:00:00-0100 4\n1969-12-31T23:59Z 5\n"),
      ElementsAre(86400.0, 1.0, 951868801.5, 2.0, 951868800.0, 3.0, 951868800.0, 4.0, -60.0, 5.0));
}

TEST(Table, ReadsSlashesInADateThatStartsWithTheYear) {
  EXPECT_THAT(numbers_in("t v\n1970/01/02 00:01 1\n"), ElementsAre(86460.0, 1.0));
}

TEST(Table, NamesTheLineAndTheCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"t,value\n", "no rows of numbers"},
           {std::string("t\0,\0v\0", 6), "not UTF-8"},
           {"t,value\n0,1\n1,inf\n", "line 3: 'inf' in column value is not finite"},
           {"t\n#DIV/0!\n1\n2\n", "line 2: '#DIV/0!'"},
           {"t;value\n0,25;1 200,5\n1,25;1 300,5\n", "line 2: '1 200,5' in column value"},
           {"t,value\n0,1e999\n1,2\n", "line 2: '1e999' in column value is not finite"},
           {"t,value\nabout 0,1\n1,2\n2,3\n", "line 2: 'about 0' in column t is not a number"},
           {"t,value\n#DIV/0!,1\n1,2\n2,3\n", "line 2: '#DIV/0!'"},
           {"t,value\n0,1\n1,(2)\n2,3\n", "line 3: '(2)'"},
           {"t,value\n0\n1,2\n2,3\n", "line 2: expected 2 cells but found 1"},
           {"t,value\n0,1\n1,2\n2,3,5\n", "line 4: expected 2 cells but found 3"},
           {"t,value\n0,1,5\n1,2,5\n", "line 1: the header does not match the 3 columns"},
           {"date,value\n1 Jan 2024,5\n2 Jan 2024,6\n", "line 1: the header does not match"},
           {"t,value\n0,\n1,\n", "column value has no values"},
           {"t,value\n0,\"1,237\"\n1,\"1,290\"\n", "line 2: '1,237' in column value is ambiguous"},
           {"t;value\n0;1.237\n1;990\n", "line 2: '1.237' in column value is ambiguous"},
           {"t;value\n0;1.5\n1;2,5\n", "--decimal"},
           {"t;value\n0;1.237,5\n", "only with --decimal ','"},
           {"t,value\n2024-02-30,1\n2024-03-01,1\n", "line 2: '2024-02-30'"},
           {"t,value\n2024-02-01,1\n5,1\n", "line 3: '5' in column t mixes dates with numbers"},
       }) {
    const std::string& table = text;
    EXPECT_THAT([&] { numbers_in(table); }, IsRefusedWith(message)) << table;
  }
}

TEST(Table, OptionsResolveAmbiguity) {
  TableOptions options;
  options.decimal = '.';
  EXPECT_THAT(numbers_in("a;b\n1,237;1,000.5\n", options), ElementsAre(1237.0, 1000.5));
  options.decimal = ',';
  EXPECT_THAT(numbers_in("a;b\n1,237;1.000,5\n", options), ElementsAre(1.237, 1000.5));
  options = {'|', std::nullopt, 1};
  EXPECT_THAT(numbers_in("10|20\n1|2\n", options), ElementsAre(1.0, 2.0));
  EXPECT_EQ(parse_table("10|20\n1|2\n", options).label(1), "20");
}

TEST(Table, NotesSkippedLines) {
  EXPECT_THAT(parse_table("t,value\ns,mm\n0,1\n").notes, ElementsAre(HasSubstr("line 2: skipped")));
}

TEST(Table, TextMattersOnlyInColumnsThatAreUsed) {
  const Table table = parse_table("site,t,value\n\"a, b\",0,1\nc,1,2\n");
  EXPECT_THAT(table.incomplete_rows({1, 2}), testing::IsEmpty());
  EXPECT_EQ(table.take({2, 1}).values(1, 0), 2.0);
  EXPECT_THAT([&] { table.incomplete_rows({0}); }, IsRefusedWith("line 2: 'a, b'"));
}

TEST(PlainRows, DoNotHideAnInvalidCellAfterThem) {
  const std::string plain = "a,b\r1.5,-2.5\r-3.5," + std::string(600, '0') + "4.5\r";
  const Table table = parse_table(plain + "5.5,+6.5\r7.5,\r-8.5,1+2i\r9.5,-1e1");
  ASSERT_EQ(table.rows(), 6);
  EXPECT_EQ(table.cells.values(1, 0), Complex(-3.5));
  EXPECT_EQ(table.cells.values(1, 1), Complex(4.5));
  EXPECT_EQ(table.cells.values(2, 1), Complex(6.5));
  EXPECT_EQ(table.cells.values(4, 1), Complex(1, 2));
  EXPECT_EQ(table.cells.values(5, 1), Complex(-10));
  EXPECT_EQ(table.incomplete_rows({0, 1}), std::vector<Index>{3});
  for (const char* cell : {"--1", "-", "1-", "-inf", "1e999", "2024-01-31"}) {
    EXPECT_NE(parse_table(plain + "5.5," + cell).columns[1].problem, "") << cell;
  }
}

TEST(ColumnName, AllowsUnitsButNoOtherSuffix) {
  for (const char* name : {"t", "t_hours", "Time (hours)", "T [ms]", "t/s", "t hours"}) {
    EXPECT_EQ(interpret_column_name(name).role, ColumnRole::kTime) << name;
  }
  for (const char* name : {"x_err", "z_score", "t_value", "temperature", "value_std", ""}) {
    EXPECT_EQ(interpret_column_name(name).role, ColumnRole::kUnknown) << name;
  }
  EXPECT_EQ(interpret_column_name("y_im").role, ColumnRole::kImag);
  EXPECT_EQ(interpret_column_name("X (mm)").unit, "mm");
}

}  // namespace
}  // namespace spanfit::internal
