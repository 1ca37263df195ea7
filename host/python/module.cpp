// warpfrog._core, which the package's Python code wraps. _core.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <new>

#include "host/python/job.hpp"
#include "host/python/keywords.hpp"
#include "host/python/netcdf.hpp"
#include "host/services/compiled_model.hpp"
#include "host/support/error.hpp"

namespace warpfrog::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;  // NOLINT(google-build-using-namespace)

using Released = nb::call_guard<nb::gil_scoped_release>;
using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
using Rows = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Results = nb::ndarray<double, nb::c_contig, nb::device::cpu>;

void translate(const std::exception_ptr& thrown, void*) {
  const auto raise = [](const char* kind, const std::exception& error) {
    PyErr_SetObject(nb::module_::import_("warpfrog._errors").attr(kind).ptr(),
                    decoded(cause_of(error, keyword_spelling)).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const UserError& error) {
    raise("UserError", error);
  } catch (const std::bad_alloc& error) {
    PyErr_SetString(PyExc_MemoryError, cause_of(error, keyword_spelling).c_str());
  } catch (const std::exception& error) {
    raise("MachineError", error);
  }
}

std::vector<double> values_of(const Numbers& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
}

// Each array is a name, its numbers, and the reason if it could not be converted to numbers.
void set_arrays(Request& request, const std::string& id,
                const std::vector<std::tuple<std::string, Numbers, std::string>>& arrays) {
  Data data;
  for (const auto& [name, numbers, fault] : arrays)
    add_variable(
        data, name,
        {{numbers.shape_ptr(), numbers.shape_ptr() + numbers.ndim()}, values_of(numbers), id, fault});
  request.set(id, {std::move(data)});
}

void set_table(Request& request, const std::string& title, bool may_be_unused,
               const std::vector<std::tuple<std::string, Numbers, std::vector<std::string>, bool>>& columns) {
  Table table{title, {}, may_be_unused};
  for (const auto& [name, numbers, texts, is_categorical] : columns)
    table.columns.push_back({name, values_of(numbers), texts, is_categorical});
  request.set("data", {std::move(table)});
}

// Bytes are a path or a word, and a str is the text of a program.
Argument argument_of(nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return {nb::cast<bool>(value)};
  if (nb::isinstance<nb::str>(value)) return {ProgramText{nb::cast<std::string>(value)}};
  if (nb::isinstance<MemoryFit>(value)) return {nb::cast<MemoryFit&>(value).shared_from_this()};
  if (nb::bytes word; nb::try_cast(value, word)) return {std::string(word.c_str(), word.size())};
  return {nb::cast<double>(value)};
}

Job start(Request& request, bool wants_texts) {
  request.view.wants_json = request.view.wants_table = wants_texts;
  request.view.spelling = keyword_spelling;
  return Job([kept = request.shared_from_this()](const Listener& listener) {
    const auto turn = turn_at_hdf5();
    return kept->run(listener);
  });
}

// Requests, fits and models are made here and not by Python, so that a job's thread can let go of them
// without the GIL.
void bind_requests(nb::module_& module) {
  nb::class_<MemoryFit>(module, "MemoryFit").def("__fspath__", [](const MemoryFit& fit) {
    return fit.path().string();
  });
  nb::class_<Request>(module, "Request")
      .def("set", [](Request& request, const std::string& id,
                     nb::handle value) { request.set(id, argument_of(value)); })
      .def("set_arrays", set_arrays)
      .def("set_table", set_table)
      .def("start", start);
  module.def("make_fit", [](const std::string& name) { return std::make_shared<MemoryFit>(name); });
  module.def("make_request", [](const std::string& command) { return std::make_shared<Request>(command); });
  module.def("keywords_of", keywords_of);
  module.def("spelt", [](const std::string& text) { return spelt(text, keyword_spelling); });
}

void bind_jobs(nb::module_& module) {
  nb::class_<Job>(module, "Job")
      .def("wait", &Job::wait, Released())
      .def("stop", &Job::stop)
      .def("take_notes", [](Job& job) { return each_decoded(job.take_notes()); })
      .def("progress", &Job::progress)
      .def("has_chains", &Job::has_chains)
      .def("result", [](const Job& job) {
        const Outcome& result = job.result();
        return nb::make_tuple(decoded(result.json), decoded(result.table), each_decoded(result.warnings),
                              result.converged, decoded(result.stop_advice), result.files,
                              decoded(result.page));
      });
}

// Calls `work(first, count)` without the GIL, for as many rows at a time as keep Ctrl-C prompt.
template <class Work>
void in_chunks(std::size_t rows, Work work) {
  std::size_t chunk = 256;
  for (std::size_t first = 0; first < rows;) {
    const std::size_t count = std::min(chunk, rows - first);
    const auto start = std::chrono::steady_clock::now();
    {
      const nb::gil_scoped_release released;
      work(first, count);
    }
    first += count;
    if (std::chrono::steady_clock::now() - start < std::chrono::milliseconds(20)) chunk *= 2;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

template <auto function>
void by_output(const CompiledModel& model, const Rows& points, const Results& results) {
  in_chunks(points.shape(0), [&](std::size_t first, std::size_t count) {
    (model.*function)(points.data() + first * points.shape(1), count, results.data() + first,
                      points.shape(0));
  });
}

void density(const CompiledModel& model, const Rows& points, const Results& log_densities,
             const std::optional<Results>& gradients) {
  in_chunks(points.shape(0), [&](std::size_t first, std::size_t count) {
    model.density(points.data() + first * points.shape(1), count, log_densities.data() + first,
                  gradients ? gradients->data() + first * gradients->shape(1) : nullptr);
  });
}

void unconstrain(const CompiledModel& model, const Rows& values, const Results& points) {
  in_chunks(values.shape(0), [&](std::size_t first, std::size_t count) {
    model.unconstrain(values.data() + first * values.shape(1), count,
                      points.data() + first * points.shape(1));
  });
}

nb::list describe_variables(const CompiledModel& model) {
  nb::list list;
  for (const Variable& variable : model.variables()) {
    list.append(nb::make_tuple(variable.name, variable.dims, variable.role == Variable::Role::parameter,
                               variable.is_integer));
  }
  return list;
}

// The Python class checks the arrays' shapes.
void bind_model(nb::module_& module) {
  nb::class_<CompiledModel>(module, "CompiledModel")
      .def_ro("request", &CompiledModel::request)
      .def("dimension", [](const CompiledModel& model) { return model.model().dimension(); })
      .def("integers", [](const CompiledModel& model) { return model.model().integers(); })
      .def("fingerprint", &CompiledModel::fingerprint)
      .def("variables", describe_variables)
      .def("density", density, "points"_a, "log_densities"_a.noconvert(), "gradients"_a.noconvert().none())
      .def("parts", by_output<&CompiledModel::parts>, "points"_a, "results"_a.noconvert())
      .def("constrain", by_output<&CompiledModel::constrain>, "points"_a, "results"_a.noconvert())
      .def("unconstrain", unconstrain, "values"_a, "points"_a.noconvert());
  module.def("make_model", [] { return std::make_shared<CompiledModel>(); });
  module.def("start_step", [](CompiledModel& model, const std::string& step) {
    return Job([kept = model.shared_from_this(), step](const Listener& listener) {
      kept->prepare(step, [&](const std::string& note) { listener.note(spelt(note, keyword_spelling)); });
      return Outcome();
    });
  });
}

}  // namespace
}  // namespace warpfrog::python

NB_MODULE(_core, module) {
  using namespace warpfrog::python;
  // What a user's global variables still hold at exit is no leak.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(translate);
  module.attr("version") = WARPFROG_VERSION;
  bind_requests(module);
  bind_jobs(module);
  bind_model(module);
  module.def("read_file", read_file);
  module.def("write_file", write_file);
}
