// One colour for each kind of node and each agent, the same in every view. All read on light and on dark.

const KINDS = new Map(Object.entries({
  decision: "#5b6ee8", question: "#e3a812", tension: "#e2564d", surprise: "#ee8433", hypothesis: "#a56be0",
  prediction: "#d867b8", experiment: "#25a58a", analysis: "#3aa5dc", foundation: "#a17c5b", consequence: "#74ab3f",
  evaluation: "#2f7f96", model: "#7f58b5", serendipity: "#f08aa0", repetition: "#a3a33b", randomness: "#c49a6c",
  reference: "#6c8fb3", library: "#6f9a86", thinking: "#b39ddb", none: "#98a0ae",
  Decision: "#5b6ee8", Insight: "#3aa5dc", Person: "#ee8433", Project: "#25a58a", Company: "#a17c5b",
  Technology: "#74ab3f", Task: "#e3a812", Pattern: "#d867b8", Document: "#6c8fb3", Record: "#98a0ae",
  State: "#a56be0", DeadEnd: "#e2564d", Concept: "#2f7f96", Skill: "#a3a33b", Constraint: "#b5536b",
  Preference: "#f08aa0",
}));

const AGENTS = ["#5b6ee8", "#e07b2a", "#25a58a", "#d867b8", "#3aa5dc", "#c2940f", "#e2564d", "#74ab3f"];
const agentColours = new Map();

const hashOf = (text) => [...text].reduce((hash, character) => (hash * 31 + character.codePointAt(0)) % 9973, 7);
const hashed = (text) => `hsl(${(hashOf(text) * 137) % 360}, 52%, 54%)`;

/** `agents` are in the order of their first commits, so a colour depends neither on the view nor on who comes later. */
export function assignColours(agents) {
  agentColours.clear();
  agents.forEach(agentColour);
}

/** An agent whose colour is taken gets the next free one. */
export function agentColour(agent) {
  if (!agentColours.has(agent)) {
    const taken = new Set(agentColours.values());
    const choices = AGENTS.map((_, step) => AGENTS[(hashOf(agent) + step) % AGENTS.length]);
    agentColours.set(agent, choices.find((colour) => !taken.has(colour)) ?? hashed(agent));
  }
  return agentColours.get(agent);
}

export const colourOf = (kind) => KINDS.get(kind) ?? hashed(kind);
export const kindOf = (node) => (node.model === "Insight" && node.trigger ? node.trigger : node.model);
