// The shapes that ../data.rs writes.

type Outcome = "pass" | "fail" | "unsupported" | "error" | "not_run";
type Score = { passed: number; total: number };
type Child = Node | string | null | undefined | false;

interface Overview {
  endings: [command: string, ending: string][];
  extent: string;
  incomplete: string[];
  left_out: string[];
  rows: Row[];
  sides: string[];
  runs: { started: string; version: string; commit: string | null; command: string }[];
  matrix: Matrix | null;
  diff: Diff | null;
  trend: Point[];
}

interface Row {
  name: string;
  version: string | null;
  stats: { must: Score; should: Score; known: number; new: number; not_run: number } | null;
  sides: ({ outcome: Outcome; summary: string } | null)[];
  standing: string;
}

interface Matrix {
  suite: string;
  reference: string | null;
  sdks: Sdk[];
  stale: string[];
  states: State[];
  scenarios: Line[];
}

interface Sdk {
  name: string;
  version: string | null;
  source: string;
  commit: string | null;
  known: { kind: string; reason: string }[];
}

interface State {
  outcome: Outcome;
  verdict: "ok" | "known" | "new";
  kinds: string[];
  answered: boolean;
}

interface Line {
  name: string;
  description: string;
  topic: string;
  level: string;
  cells: number[];
  splits: number[][][];
}

interface Diff {
  summary: string;
  totals: { heading: string[]; rows: { name: string; inputs: string; counts: number[] }[] };
  findings: Finding[];
  rebucketing: { sdks: string[]; class: string; units: number; differing: number; share: number }[];
  notes: string[];
}

interface Finding {
  id: string;
  summary: string;
  impact: string;
  known: boolean;
  malformed: boolean;
  reference_alone: boolean;
  step: number;
  path: string;
  occurrences: number;
  varying: string[];
  remarks: string[];
  groups: { text: string; sdks: string[] }[];
  replay: string;
}

interface Point {
  started: string;
  complete: boolean;
  sdks: { name: string; must: Score; should: Score }[];
  findings: { new: number; known: number } | null;
}

interface Detail {
  place: string;
  payload: unknown;
  steps: { action: string; params?: object; expect: object }[];
  transcripts: object[][];
  answers: (number | null)[];
  cells: (Cell | null)[];
  reruns: (string | null)[];
  divergences: { step: number; path: string; known: boolean; groups: { value: unknown; sdks: string[] }[] }[];
}

interface Cell {
  failures: Failure[];
  reason?: string;
  error?: string;
  known?: number[];
  wire?: Exchange[];
}

interface Failure {
  step: number;
  field: string;
  expected: unknown;
  actual: unknown;
  error?: string;
  known?: number;
}

interface Exchange {
  at: number;
  method: string;
  path: string;
  query: object;
  headers: object;
  body: string;
  reply: string;
}

interface JSON {
  rawJSON?(text: string): object;
  parse(text: string, reviver: (key: string, value: unknown, context?: { source?: string }) => unknown): any;
}
