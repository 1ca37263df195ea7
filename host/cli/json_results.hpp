// Results for programs.
#pragma once

#include <string>
#include <vector>

#include "host/services/model_jobs.hpp"
#include "models/stan/observations.hpp"

namespace warpfrog {
class JsonWriter;
struct ReportJob;
struct ReportResult;
}  // namespace warpfrog

namespace warpfrog::cli {

// The members "summary" and "lines".
void write_summary(JsonWriter& json, const Fit& fit, const std::vector<std::string>& only);
void write_lines(JsonWriter& json, const std::vector<SourceLine>& lines);

std::string sample_json(const Fit& fit, double total_seconds);
std::string stopped_json(const Fit& fit);
std::string summary_json(const Fit& fit, const std::vector<std::string>& only);
std::string density_json(const std::vector<PointDensity>& points);
std::string report_json(const ReportResult& result, const ReportJob& job);
std::string files_json(const std::vector<std::filesystem::path>& files);

}  // namespace warpfrog::cli
