// Points, read or generated. Coordinates are whole numbers, so that sums are exact, and the answer
// depends neither on the order of tasks nor on the host.
#pragma once

#include <optional>
#include <vector>

#include "../common/random.h"
#include "../common/scanner.h"

using Coordinate = int32_t;

// Squared distances in this many dimensions, each this wide, fit in 64 bits.
constexpr uint32_t max_dimensions = 1 << 16;
constexpr Coordinate max_coordinate = 1 << 22;

struct Points {
    size_t dimensions = 0;
    std::vector<Coordinate> coordinates;
    // The input's length for a step of 1.
    double unit = 1;

    size_t size() const { return coordinates.size() / dimensions; }
    const Coordinate* operator[](size_t point) const { return &coordinates[point * dimensions]; }
};

// Overlapping bell-shaped clouds, around 16 centres in the unit cube.
inline Points cloud_points(size_t count, size_t dimensions, Random random) {
    constexpr uint32_t clouds = 16, spread = max_coordinate / 8, draws = 4;
    std::vector<Coordinate> centres(clouds * dimensions);
    for (Coordinate& centre : centres)
        centre = random.below(max_coordinate - draws * spread);
    Points points{dimensions, {}, 1.0 / max_coordinate};
    points.coordinates.reserve(count * dimensions);
    for (size_t point = 0; point < count; point++) {
        const Coordinate* centre = &centres[random.below(clouds) * dimensions];
        for (size_t axis = 0; axis < dimensions; axis++) {
            Coordinate value = centre[axis];
            for (uint32_t draw = 0; draw < draws; draw++)
                value += random.below(spread);
            points.coordinates.push_back(value);
        }
    }
    return points;
}

// `1,5;2,5` may be two numbers or four, and `1,,2` lacks one.
inline void refuse_unclear_commas(const Scanner& in) {
    Scanner rest = in;
    std::string_view line = rest.take_line();
    line = line.substr(0, line.find_last_not_of(" \t\r,;") + 1);
    size_t commas = std::count(line.begin(), line.end(), ',');
    if (commas > 0 && commas + 1 != in.fields_left_in_line())
        in.error("if a line has commas, there must be one between each two numbers; write "
                 "fractions with a point");
}

// Rounds the values to a grid whose step is a power of two, and the same on every axis.
inline Points on_grid(const std::vector<double>& values, size_t dimensions) {
    std::vector<double> lowest(values.begin(), values.begin() + dimensions);
    for (size_t i = 0; i < values.size(); i++)
        lowest[i % dimensions] = std::min(lowest[i % dimensions], values[i]);
    double widest = 1e-100;
    for (size_t i = 0; i < values.size(); i++)
        widest = std::max(widest, values[i] - lowest[i % dimensions]);
    Points points{dimensions, {}, std::ldexp(2.0 / max_coordinate, std::ilogb(widest))};
    for (size_t i = 0; i < values.size(); i++)
        points.coordinates.push_back(
            std::lround((values[i] - lowest[i % dimensions]) / points.unit));
    return points;
}

// A line for each point. Its first `labels` fields are ignored.
inline Points read_points(const std::string& path, std::optional<uint64_t> labels) {
    Text text(path);
    std::vector<double> values;
    size_t dimensions = 0, count = 0;
    bool counts_lines = true;
    for (Scanner in(text); in.find_data('#', '%'); in.finish_line(), count++) {
        refuse_unclear_commas(in);
        for (uint64_t label = 0; label < labels.value_or(0); label++)
            in.field();
        size_t start = values.size();
        do
            values.push_back(in.real("a number up to 1e100 (a title or column names need a # "
                                     "before them, and labels need --labels)",
                                     1e100));
        while (!in.at_line_end());
        size_t found = values.size() - start;
        if (count == 0 && (dimensions = found) > max_dimensions)
            in.error("a point has at most " + std::to_string(max_dimensions) + " coordinates");
        if (found != dimensions)
            in.error("the first point has " + std::to_string(dimensions) +
                     " coordinates, but this one has " + std::to_string(found));
        counts_lines &= values[start] == values[0] + count;
    }
    if (count == 0)
        fail(text.name + " has no points");
    if (!labels && counts_lines && count > 2 && dimensions > 1)
        fail(text.name + ": the first column counts the lines; give --labels 1 to ignore it, or "
                         "--labels 0 if it is a coordinate");
    return on_grid(values, dimensions);
}
