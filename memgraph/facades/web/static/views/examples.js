export const EXAMPLES = {
  "Decisions and why": `SELECT ?decision ?why WHERE {
  ?decision a mem:Decision ; mem:why|mem:rationale ?why .
  FILTER NOT EXISTS { ?newer mem:supersedes ?decision }
  FILTER NOT EXISTS { ?decision mem:invalidated true }
}
LIMIT 50`,

  "Open questions": `SELECT ?question ?agent WHERE {
  ?question mem:trigger "question" ; mem:capturedBy ?agent .
  FILTER NOT EXISTS { ?answer mem:answers ?question }
  FILTER NOT EXISTS { ?question mem:invalidated true }
}
LIMIT 50`,

  "Changes of mind": `SELECT ?old ?new ?why WHERE {
  ?new mem:supersedes ?old .
  OPTIONAL { ?new mem:why ?why }
}
LIMIT 50`,

  "Commits by agent": `SELECT ?agent (COUNT(*) AS ?commits) WHERE {
  ?commit a mem:Commit ; mem:agent ?agent .
}
GROUP BY ?agent
ORDER BY DESC(?commits)`,

  "Most linked to": `SELECT ?node (COUNT(*) AS ?links) WHERE {
  ?link mem:linkTarget ?node .
  FILTER NOT EXISTS { ?link mem:linkInvalidatedAt ?ended }
}
GROUP BY ?node
ORDER BY DESC(?links)
LIMIT 10`,

  "Forgotten": `SELECT ?node ?reason WHERE {
  ?node mem:invalidated true .
  OPTIONAL { ?node mem:invalidationReason ?reason }
}
LIMIT 50`,
};
