#include <catch2/catch.hpp>
#include <io/csv_writer.hpp>
#include <io/limits.hpp>
#include <io/table_reader.hpp>
#include <support/files.hpp>

namespace trellis::test::tables {

using Catch::Contains;
using Rows = std::vector<std::pair<std::uint64_t, float>>;

Rows read_rows(const std::filesystem::path& file) {
  io::TableReader table{file, {"hit_id", "x"}};
  const io::Column id = table.column("hit_id"), x = table.column("x");
  Rows rows;
  while (table.next()) {
    const auto number = table.get<std::uint64_t>(id);
    rows.emplace_back(number, table.get<float>(x));
  }
  return rows;
}

Rows parse_rows(std::string_view text) { return read_rows(Scratch{}.write("t.csv", text)); }

TEST_CASE("A table reads the same however it was saved") {
  const std::string text = GENERATE(as<std::string>{},                                          //
                                    "hit_id,x\n3,1.5\n100000,-0.25\n",                          //
                                    "hit_id,x\n3,1.5\n100000,-0.25",                            //
                                    "hit_id,x\r\n3,1.5\r\n100000,-0.25\r\n",                    //
                                    "hit_id,x\r3,1.5\r100000,-0.25\r",                          //
                                    "\xEF\xBB\xBFhit_id,x\n3,1.5\n100000,-0.25\n",              //
                                    "hit_id;x\n3;1,5\n100000;-0,25\n",                          //
                                    "hit_id;x\n3,000;1,500\n100000,000;-0,250\n",               //
                                    "sep=;\nhit_id;x\n3,0;1,5\n100000;-2,5E-1\n",               //
                                    "hit_id\tx\n3\t1.5\n100000\t-0.25\n",                       //
                                    "  hit_id      x\n       3    1.5\n  100000  -0.25\n",      //
                                    "\"hit_id\",\"x\"\n\"3\",\"1,5\"\n\"100000\",\"-0,25\"\n",  //
                                    " hit_id , x \n 3 , +1.5 \n100000, -.25\n",                 //
                                    "X,Hit ID\n1.5,3\n-0.25,100000\n",                          //
                                    ",hit_id,x\n0,3.0,1.5\n1,1e+05,-0.25\n",                    //
                                    "note,hit_id,x\n\"a,\"\"b\"\",c\",3,1.5\n,100000,-0.25\n",  //
                                    "hit_id,x,\n3,1.5,\n100000,-0.25,\n",                       //
                                    "\nhit_id,x\n\n3,1.5\n,\n  \n100000,-0.25\n\n",             //
                                    "Run 5, \"x in mm\n\nhit_id,x\n3,1.5\n100000,-0.25\n",      //
                                    "# hit_id,x\n3.000e+00,1.5\n# a remark\n100000,-0.25\n");
  CAPTURE(text);
  CHECK(parse_rows(text) == Rows{{3, 1.5F}, {100000, -0.25F}});
}

TEST_CASE("Short decimals round as the C library rounds them") {
  int wrong = 0;
  for (std::size_t digits = 1; digits < 99'999'999; digits += digits / 2000 + 1) {
    std::string text = std::to_string(digits);
    text.insert(digits % text.size(), ".").insert(0, digits % 3 == 0 ? "-" : "");
    wrong += io::parse_number<float>(text) == std::strtof(text.c_str(), nullptr) ? 0 : 1;
  }
  CHECK(wrong == 0);
  for (const char* text : {".", "-", "-.", "1.2.3", "1-", "--1"}) CHECK_THROWS(io::parse_number<float>(text));
}

TEST_CASE("A fault in a table is named with its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "t.csv: the file is empty"},
      {"1,2\n", "t.csv:1: found no header"},
      {"title\nhit_id,y\n1,2\n", "t.csv:2: missing column 'x'"},
      {"hit_id,x,X\n1,2,3\n", "t.csv:1: there are two columns 'x'"},
      {"hit_id,x\n\n1,2.5\n2,nan\n", "t.csv:4: x 'nan' is not a finite number"},
      {"hit_id,x\n1,1e39\n", "t.csv:2: x '1e39' is out of range"},
      {"hit_id,x\n1,2 mm\n", "t.csv:2: x '2 mm' is not a number"},
      {"hit_id,x\n1,\n", "t.csv:2: x '' is empty"},
      {"hit_id,x\n#N/A,1\n", "t.csv:2: hit_id '#N/A' is not a number"},
      {"hit_id,x\n1.5,1\n", "hit_id '1.5' is not a whole number"},
      {"hit_id,x\n-1,1\n", "hit_id '-1' is negative"},
      {"hit_id,x\n18446744073709551616,1\n", "out of range"},
      {"hit_id,x\n9007199254740992.0,1\n", "may have been rounded"},
      {"hit_id,x\n1.23457E+11,1\n", "may have been rounded"},
      {"hit_id,x\n1,2,5\n", "t.csv:2: the row has 3 fields, but the header has 2"},
      {"hit_id,x\n1,2\n3", "t.csv:3: the row has 1 fields"},
      {"hit_id,x\n1,\"2\n", "t.csv:2: a quote is not closed"},
      {"hit_id;x\n1;0,5\n2;1.234\n", "t.csv:3: x '1.234' is ambiguous"},
      {"hit_id;x\n1;1.234,5\n", "t.csv:2: x '1.234,5' is ambiguous"},
      {"hit_id;x\n1.000;2\n", "t.csv:2: hit_id '1.000' is ambiguous"},
      {"hit_id;x\n1;2\n2;-1,250\n", "t.csv:3: x '-1,250' is ambiguous"},
      {"\xFF\xFEh", "UTF-16"},
      {"hit_id,x\n" + std::string(io::limits::line_bytes + 1, '1'), "t.csv:2: the line is longer than the limit"},
  }));
  CHECK_THROWS_WITH(parse_rows(text), Contains(message));
}

TEST_CASE("A written table reads back exactly, and a damaged gzip file not at all") {
  const Scratch folder;
  Rows rows;
  for (std::uint64_t i = 0; i < 20000; ++i) rows.emplace_back(~i, 1 / static_cast<float>(i + 1));  // several buffers
  for (const char* name : {"t.csv", "t.csv.gz"}) {
    io::CsvWriter table{folder / name, {"hit_id", "x"}};
    for (const auto& [id, x] : rows) table.row(id, x);
    table.close();
    CHECK(read_rows(folder / name) == rows);
  }
  CHECK_THROWS_WITH(io::find_table(folder.path(), "t"), Contains("has both"));

  std::string gzipped = contents(folder / "t.csv.gz");
  for (const std::size_t kept : {std::size_t{10}, gzipped.size() / 2, gzipped.size() - 8, gzipped.size() - 1}) {
    CHECK_THROWS_WITH(parse_rows(gzipped.substr(0, kept)), Contains("truncated"));
  }
  CHECK_THROWS_WITH(parse_rows(gzipped + "7,0.5\n"), Contains("something was appended"));
  CHECK_THROWS_WITH(parse_rows(gzipped + gzipped.front()), Contains("truncated"));
  io::write_document(folder / "more.gz", "7,0.5\n");
  CHECK(parse_rows(gzipped + std::string(512, '\0')).size() == rows.size());
  CHECK_THROWS_WITH(parse_rows(gzipped + std::string(512, '\0') + "7,0.5\n"), Contains("something was appended"));
  CHECK(parse_rows(gzipped + contents(folder / "more.gz")).size() == rows.size() + 1);
  gzipped[gzipped.size() - 6] ^= 1;  // in the checksum
  CHECK_THROWS_WITH(parse_rows(gzipped), Contains("corrupt"));
}

TEST_CASE("A gzip file that decompresses without end is refused") {
  const Scratch folder;
  std::string block(1 << 20, '\0');
  io::write_document(folder / "block.gz", block);
  std::string members;
  for (int i = 0; i < 100; ++i) members += contents(folder / "block.gz");

  io::InputFile file{folder.write("bomb.gz", members)};
  const auto read_all = [&] {
    while (file.read(block) > 0) {
    }
  };
  CHECK_THROWS_WITH(read_all(), Contains("decompresses beyond the limit"));
}

}  // namespace trellis::test::tables
