// Reads a text file of numbers. It runs inside the simulator, so it spends few instructions a byte.
#pragma once

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "fail.h"

inline std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& c : result)
        c = char(std::tolower(uint8_t(c)));
    return result;
}

// Part of a file, made safe and short enough for a message.
inline std::string excerpt(std::string_view text) {
    constexpr size_t longest_quote = 40;
    std::string part(text.substr(0, longest_quote));
    std::replace_if(part.begin(), part.end(), [](uint8_t c) { return c < ' ' || c > '~'; }, '?');
    return "`" + part + "`";
}

// A whole file, or standard input if the path is "-". Every line ends in a newline.
class Text {
    std::unique_ptr<char, void (*)(void*)> buffer{nullptr, std::free};

    size_t read_all(FILE* file) {
        size_t size = 0;
        for (size_t capacity = 1 << 20;; capacity *= 2) {
            buffer.reset(static_cast<char*>(std::realloc(buffer.release(), capacity)));
            if (!buffer)
                fail(name + ": too large for memory");
            size += std::fread(buffer.get() + size, 1, capacity - size, file);
            if (std::ferror(file))
                fail(name + ": " + std::strerror(errno));
            if (size < capacity)
                return size;
        }
    }

    bool starts_with(std::string_view prefix) const {
        return content.substr(0, prefix.size()) == prefix;
    }

    void refuse_compressed() const {
        const char* const unpackers[][2] = {{"\xfd\x37zXZ", "xzcat"},
                                            {"\x1f\x8b", "zcat"},
                                            {"BZh", "bzcat"},
                                            {"\x28\xb5\x2f\xfd", "zstdcat"},
                                            {"PK\x03\x04", "unzip -p"}};
        for (auto [magic, command] : unpackers)
            if (starts_with(magic))
                fail(name + " is compressed; pipe it through `" + command +
                     "`, and give - as the input");
    }

  public:
    std::string name;
    std::string_view content;

    explicit Text(const std::string& path) : name(path == "-" ? "standard input" : path) {
        FILE* file = path == "-" ? stdin : std::fopen(path.c_str(), "rb");
        if (file == nullptr)
            fail(name + ": " + std::strerror(errno));
        size_t size = read_all(file);
        std::fclose(file);
        if (size == 0 || buffer.get()[size - 1] != '\n')
            buffer.get()[size++] = '\n';
        content = {buffer.get(), size};
        refuse_compressed();
        if (std::string_view line = content.substr(0, content.find('\n'));
            line.find('\r') < line.find_last_not_of('\r'))
            fail(name + ":1: lines end in bare carriage returns; save it with newlines");
        if (starts_with("\xef\xbb\xbf"))
            content.remove_prefix(3);
    }
};

// A position in a Text. Between calls it rests on a field or on the end of a line.
class Scanner {
    const Text* text;
    const char* at;
    const char* end;

    // Every other character that separates fields sorts below the digits, so test for those first.
    static bool separates(char c) {
        return c == ' ' ||
               ((c < '0' || c == ';') && (c == '\t' || c == '\r' || c == ',' || c == ';'));
    }
    static bool ends_field(char c) { return c == '\n' || separates(c); }

    void move_past_separators(const char* next) {
        while (separates(*next))
            next++;
        at = next;
    }

    // Leaves the position alone unless the field is a plain whole number.
    bool try_number(uint64_t& value) {
        constexpr int safe_digits = 19;
        const char* next = at;
        uint64_t sum = 0;
        for (unsigned digit; (digit = uint8_t(*next) - unsigned('0')) < 10; next++)
            sum = sum * 10 + digit;
        if (next == at || next - at > safe_digits || !ends_field(*next))
            return false;
        value = sum;
        move_past_separators(next);
        return true;
    }

    // The field's value, or NaN if it is not a number.
    double peek_real() const {
        char* stop = nullptr;
        // strtod skips white space, and so could run past the line and the file.
        double value = std::isspace(uint8_t(*at)) ? NAN : std::strtod(at, &stop);
        return stop == at + peek_field().size() ? value : NAN;
    }

    __attribute__((noinline)) uint32_t real_weight() {
        double value = peek_real();
        if (!(value >= 0 && value <= UINT32_MAX && value == uint32_t(value)))
            expected("a whole weight from 0 to 4294967295 (or give --weights to replace them)");
        field();
        return uint32_t(value);
    }

    // Such a cell is bad data, though it looks like a comment.
    __attribute__((noinline)) bool at_spreadsheet_error() const {
        constexpr std::string_view errors[] = {"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                               "#NUM!", "#REF!",   "#VALUE!"};
        return std::count(std::begin(errors), std::end(errors), peek_field()) > 0;
    }

  public:
    explicit Scanner(const Text& text) : text(&text), end(&text.content.back() + 1) {
        move_past_separators(text.content.data());
    }

    bool at_end() const { return at == end; }
    bool at_line_end() const { return *at == '\n'; }
    char peek() const { return *at; }
    size_t bytes_left() const { return end - at; }

    std::string_view peek_field() const {
        return {at, size_t(std::find_if(at, end, ends_field) - at)};
    }

    std::string_view field() {
        std::string_view result = peek_field();
        move_past_separators(at + result.size());
        return result;
    }

    size_t fields_left_in_line() const {
        size_t count = 0;
        for (Scanner rest = *this; !rest.at_line_end(); rest.field())
            count++;
        return count;
    }

    // Returns the rest of this line, and moves to the next.
    std::string_view take_line() {
        const char* start = at;
        while (!at_line_end())
            at++;
        std::string_view line(start, at - start);
        finish_line();
        return line;
    }

    void finish_line() {
        if (!at_line_end())
            expected("the end of the line");
        if (++at != end)
            move_past_separators(at);
    }

    // Whether the line is blank, or starts with `comment` or `other_comment`.
    bool holds_no_data(char comment, char other_comment) const {
        return at_line_end() ||
               ((*at == comment || *at == other_comment) && !at_spreadsheet_error());
    }

    // Moves past the lines that hold no data. Returns whether a line is left.
    bool find_data(char comment, char other_comment = '\n') {
        while (!at_end() && holds_no_data(comment, other_comment))
            take_line();
        return !at_end();
    }

    uint64_t number(const char* what, uint64_t lowest, uint64_t highest) {
        const char* start = at;
        uint64_t value;
        if (!try_number(value) || value < lowest || value > highest) {
            at = start;
            expected_in_range(what, lowest, highest);
        }
        return value;
    }

    // A number from -limit to limit, in any of C's notations.
    double real(const char* what, double limit) {
        double value = peek_real();
        if (!(std::abs(value) <= limit))
            expected(what);
        field();
        return value;
    }

    // Takes the field if it is `word`.
    bool accept(std::string_view word) {
        bool found = peek_field() == word;
        if (found)
            field();
        return found;
    }

    // A weight that will not be used may be any field at all.
    uint32_t weight(bool used) {
        if (!used) {
            if (field().empty())
                expected("a weight");
            return 1;
        }
        const char* start = at;
        uint64_t value;
        if (try_number(value) && value <= UINT32_MAX)
            return value;
        at = start;
        return real_weight();
    }

    [[noreturn]] void error(const std::string& message) const {
        size_t line = 1 + std::count(text->content.data(), at - at_end(), '\n');
        fail(text->name + ":" + std::to_string(line) + ": " + message);
    }

    [[noreturn]] __attribute__((noinline)) void expected(std::string_view what) const {
        std::string found = at_end()        ? "the end of the file"
                            : at_line_end() ? "the end of the line"
                                            : excerpt(peek_field());
        error("expected " + std::string(what) + ", found " + found);
    }

    [[noreturn]] __attribute__((noinline)) void expected_in_range(const char* what, uint64_t lowest,
                                                                  uint64_t highest) const {
        expected(what + (" from " + std::to_string(lowest)) + " to " + std::to_string(highest));
    }
};
