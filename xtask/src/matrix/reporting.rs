//! The keys that card owners' reports need: where they go, and how an engine is timed.

use fatship_packaging::smoke::{Bench, Reading};
use fatship_updater::report::Repository;

use super::read::{Reader, parsed, parsed_list, placed_path};
use super::yaml::Node;

impl Reader<'_> {
    pub(super) fn report_repository(&mut self, product: &Node) -> Option<String> {
        let node = product.get("repository")?;
        let found = Repository::named(node.text()).or_else(|| Repository::at(node.text()));
        if found.is_none() {
            let message = format!("`{}` is not a repository on GitHub", node.text());
            self.refuse(node, message, "write OWNER/REPO");
        }
        found.map(|repository| repository.to_string())
    }

    pub(super) fn bench(&mut self, node: &Node) -> Bench {
        let mut bench = Bench::default();
        bench.program = node.get("program").map(|program| placed_path(program).value);
        bench.args = parsed_list(node, "args");
        if let Some(figures) = node.get("figures").filter(|figures| figures.items().is_empty()) {
            self.refuse(figures, "this bench has no figures", "list one, or remove `bench`");
        }
        for figure in node.list("figures") {
            let mut reading = Reading::default();
            reading.name = parsed(figure, "name").unwrap_or_default();
            reading.unit = parsed(figure, "unit").unwrap_or_default();
            (reading.samples, reading.line) = (parsed(figure, "samples"), parsed(figure, "line"));
            if let Some(problem) = reading.problem() {
                self.refuse(
                    figure.get("line").unwrap_or(figure),
                    problem,
                    "write `samples: MEMBER` for JSON, or for text `line: 'speed: (?<value>[0-9.]+)'`",
                );
            }
            bench.figures.push(reading);
        }
        bench
    }
}
