#include "host/report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "host/formats/text/text_file.hpp"
#include "host/report/assets.hpp"
#include "host/support/stop.hpp"

namespace warpfrog::report {
namespace {

// The policy allows no source but the page itself, so the page cannot reach the network.
constexpr std::string_view security_policy =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'";

// Escapes text for an element's content. No attribute ever holds a user's text.
std::string escaped_lines(std::string_view text) {
  std::string html;
  for (const char c : text) {
    switch (c) {
      case '&': html += "&amp;"; break;
      case '<': html += "&lt;"; break;
      case '>': html += "&gt;"; break;
      default: html += c;
    }
  }
  return html;
}

std::string escaped(std::string_view text) { return escaped_lines(printable(text)); }

std::string element(std::string_view tag, std::string_view text, std::string_view css_class = "") {
  return fmt::format("<{0}{1}>{2}</{0}>", tag,
                     css_class.empty() ? "" : fmt::format(" class=\"{}\"", css_class), escaped(text));
}

std::string list_html(const std::vector<std::string>& items) {
  std::string html;
  for (const std::string& item : items) html += element("li", item);
  return html.empty() ? "" : "<ul>" + html + "</ul>";
}

std::string verdict_html(const Judgement& verdict) {
  std::string html =
      fmt::format("<div class=\"verdict{}\">{}{}{}", verdict.is_good ? "" : " failed",
                  element("h2", verdict.headline), element("p", verdict.facts), list_html(verdict.warnings));
  for (const std::string& finding : verdict.findings) html += element("p", finding, "finding");
  return html + "</div>\n";
}

}  // namespace

void Section::paragraph(std::string_view text) { html += element("p", text) + '\n'; }

void Section::note(std::string_view text) {
  if (!text.empty()) html += element("p", text, "note") + '\n';
}

void Section::table(const Table& rows) {
  constexpr std::size_t most_unscrolled = 41;
  html +=
      fmt::format("<div class=\"table{}\"><table><thead><tr>", rows.size() > most_unscrolled ? " long" : "");
  for (const Cell& cell : rows[0]) html += element("th", cell.text);
  html += "</tr></thead><tbody>\n";
  for (std::size_t row = 1; row < rows.size(); ++row) {
    html += "<tr>";
    for (const Cell& cell : rows[row]) html += element("td", cell.text, cell.is_flagged ? "flagged" : "");
    html += "</tr>\n";
  }
  html += "</tbody></table></div>\n";
}

void Section::plot(const Chart& chart) {
  throw_if_stopped();
  // Each observed variable has the same charts, so a repeated id gets a number.
  std::string id = prefix + chart.id;
  for (int number = 2; std::ranges::count(plots, id) > 0; ++number)
    id = fmt::format("{}{}-{}", prefix, chart.id, number);
  plots.push_back(id);
  html += fmt::format(
      "<figure id=\"{}\"><header>{}</header>{}<div class=\"plot\"></div>\n"
      "<script type=\"application/json\">{}</script></figure>\n",
      plots.back(), element("h3", chart.title), element("figcaption", chart.reading), chart_json(chart));
}

void Section::omit(std::string_view what, std::string_view why) {
  // Only the first line is kept, since later lines show the program's source.
  why = why.substr(0, why.find('\n'));
  omissions.push_back(fmt::format("{}: {}", what, printable(why)));
  html +=
      element("p", fmt::format("No {}{}", omissions.back(), why.ends_with('.') ? "" : "."), "omitted") + '\n';
}

void Section::attempt(std::string_view what, const std::function<void()>& add) {
  try {
    add();
  } catch (const std::runtime_error& error) {
    omit(what, error.what());
  }
}

std::string page_html(std::string_view title, const std::vector<Judgement>& verdicts,
                      const std::vector<Section>& sections) {
  std::string menu = "<a href=\"#top\">Verdict</a>", body;
  for (const Judgement& verdict : verdicts) body += verdict_html(verdict);
  for (const Section& section : sections) {
    const std::string id = section.prefix + section.id;
    if (!section.name.empty()) menu += fmt::format("<a href=\"#{}\">{}</a>", id, escaped(section.name));
    body +=
        fmt::format("<section id=\"{}\">{}\n{}</section>\n", id, element("h2", section.title), section.html);
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<nav><div>{menu}</div></nav>
<main>
<h1 id="top">{title}</h1>
<noscript><p>The plots need JavaScript.</p></noscript>
{body}</main>
<footer>
<details><summary>Made by warpfrog {version}, and drawn by Vega with parts of D3. Their licence</summary>
<pre>D3 is copyright Mike Bostock, under the ISC licence below.

{licence}</pre></details>
</footer>
<script>
{script}</script>
</body>
</html>
)",
                     fmt::arg("policy", security_policy), fmt::arg("title", escaped(title)),
                     fmt::arg("style", page_style), fmt::arg("menu", menu), fmt::arg("body", body),
                     fmt::arg("version", WARPFROG_VERSION), fmt::arg("licence", escaped_lines(vega_licence)),
                     fmt::arg("script", page_script));
}

std::string shortened(const std::string& name) {
  constexpr std::size_t kept = 30;
  if (name.size() <= 2 * kept + 4) return name;
  const auto boundary = [&](std::size_t at) {
    while (at > 0 && (name[at] & 0xC0) == 0x80) --at;
    return at;
  };
  return name.substr(0, boundary(kept)) + "…" + name.substr(boundary(name.size() - kept));
}

}  // namespace warpfrog::report
