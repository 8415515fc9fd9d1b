//! The `engine.smoke` and `engine.bench` keys: how an engine is tested and timed.

use fatship_packaging::smoke::{Bench, FigureRule};
use fatship_packaging::{Run, Smoke};

use crate::matrix::syntax::Shape::{self, List, Record, Text};
use crate::matrix::syntax::placeholders;
use crate::matrix::syntax::{
    Key, Node, Reader, optional, parsed, parsed_list, placed_path, required,
};

const ARGS: Key = optional("args", List(&Text), "The program's arguments.");

const EXPECT: Key = required("expect", List(&Text), "Text that it must print.");

pub const SMOKE: Shape = Record(&[
    optional(
        "program",
        Text,
        "The program of the package to run, without `.exe`. Default: the main one.",
    ),
    ARGS,
    EXPECT,
    optional(
        "gpu",
        Record(&[ARGS, EXPECT]),
        "A run that shows it computing on the card. In `expect`, `{device}` is the card's name or its arch; `{arch}` is the same, but does not serve Vulkan.",
    ),
    optional(
        "vulkan",
        Record(&[ARGS, EXPECT]),
        "The run for a Vulkan package, in place of `gpu`. It must expect `{device}`.",
    ),
]);

pub const BENCH: Shape = Record(&[
    optional(
        "program",
        Text,
        "Another program of the package, without `.exe`. Default: the engine.",
    ),
    optional(
        "args",
        List(&Text),
        "Its arguments. `{input}` is the file that `report --input` names.",
    ),
    required("figures", List(&FIGURE), "How to read figures from its output."),
]);

const FIGURE: Shape = Record(&[
    required("name", Text, "The figure's name. `{x}` is the member or the group `x`."),
    required("unit", Text, "Such as `tokens/s`."),
    optional("samples", Text, "For JSON: the member that holds a number, or a list of them."),
    optional("line", Text, "For text: a regular expression with a group `(?<value>…)`."),
]);

fn names_card(text: &str) -> bool {
    text.contains("{arch}") || text.contains(Run::DEVICE)
}

impl Reader<'_> {
    pub fn smoke(&mut self, node: &Node) -> Smoke {
        match node.text() {
            "selftest" => Smoke::Selftest,
            "none" => Smoke::None,
            _ => {
                let start = self.smoke_run(node);
                let gpu = node.get("gpu").map(|gpu| self.gpu_run(gpu));
                Smoke::Command { start, gpu }
            }
        }
    }

    pub fn vulkan_run(&mut self, node: &Node) -> Run {
        let run = self.smoke_run(node);
        if let Some(expect) = node.get("expect").filter(|_| !run.names_device()) {
            let help = "expect a line of the engine's that has `{device}` in it";
            self.refuse(expect, "this would pass without naming the device", help);
        }
        run
    }

    fn smoke_run(&mut self, node: &Node) -> Run {
        if let Some(expect) = node.get("expect")
            && expect.items().iter().all(|text| text.text().trim().is_empty())
        {
            let message = "`expect` is empty, and a status of 0 shows too little";
            self.refuse(expect, message, "give text that only a working engine prints");
        }
        Run { args: parsed_list(node, "args"), expect: parsed_list(node, "expect") }
    }

    fn gpu_run(&mut self, node: &Node) -> Run {
        if let Some(expect) = node.get("expect")
            && expect.items().iter().all(|text| !names_card(text.text()))
        {
            let help = "expect a line of the engine's that has `{device}` or `{arch}` in it";
            self.refuse(expect, "this would pass without naming the card", help);
        }
        self.smoke_run(node)
    }

    pub fn bench(&mut self, node: &Node) -> Bench {
        let mut bench = Bench::default();
        bench.program = node.get("program").map(|program| placed_path(program).value);
        bench.args = parsed_list(node, "args");
        for arg in node.list("args") {
            self.check_placeholders(arg, placeholders::OF_BENCH);
        }
        if let Some(figures) = node.get("figures").filter(|figures| figures.items().is_empty()) {
            self.refuse(figures, "this bench has no figures", "list one, or remove `bench`");
        }
        for figure in node.list("figures") {
            let mut rule = FigureRule::default();
            rule.name = parsed(figure, "name").unwrap_or_default();
            rule.unit = parsed(figure, "unit").unwrap_or_default();
            rule.samples = parsed(figure, "samples");
            rule.line = parsed(figure, "line");
            if let Some(problem) = rule.problem() {
                self.refuse(
                    figure.get("line").unwrap_or(figure),
                    problem,
                    "write `samples: MEMBER` for JSON, or for text `line: 'speed: (?<value>[0-9.]+)'`",
                );
            }
            bench.figures.push(rule);
        }
        bench
    }
}
