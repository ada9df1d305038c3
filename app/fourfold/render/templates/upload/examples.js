// Made-up rows, the same on every visit.
function generated(name) {
  let seed = 7;
  const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const noise = () => uniform() + uniform() + uniform() + uniform() - 2;
  const oneOf = (...values) => values[Math.floor(uniform() * values.length)];
  const chance = (odds) => (1 / (1 + Math.exp(-odds))).toFixed(3);
  const animals = ["cat", "dog", "fox", "owl", "wolf"];
  const makers = {
    fraud(id) {
      const day = new Date(Date.UTC(2026, 0, 5 + Math.floor(84 * uniform()))).toISOString().slice(0, 10);
      const channel = oneOf("app", "web", "shop"), age = 18 + Math.floor(70 * uniform()), isFraud = uniform() < 0.06;
      const isNoticed = isFraud && !(channel === "app" && age >= 60);
      return { id, actual: isFraud ? "fraud" : "legit", score: chance(4.5 * isNoticed - 3.2 + 2.4 * noise()), day, channel, age };
    },
    animals(id) {
      const actual = oneOf(...animals), alike = { dog: "wolf", wolf: "dog", fox: "cat" }[actual];
      const predicted = alike && uniform() < 0.2 ? alike : uniform() < 0.08 ? oneOf(...animals) : actual;
      return { id, actual, predicted, light: oneOf("day", "night") };
    },
    models(id) {
      const actual = Number(uniform() < 0.2), region = oneOf("north", "south", "east", "west"), shared = noise();
      const score = (skill) => chance(skill * (actual - 0.6) + 1.8 * shared + noise());
      return { id, actual, score_old: score(2.6), score_new: score(region === "west" ? 1.6 : 3.6), region };
    },
  };
  const rows = Array.from({ length: 8000 }, (_, row) => makers[name](row + 1));
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.join(","));
  return new File([lines.join("\n")], `generated-${name}.csv`);
}

// What each example sets, beyond the columns that its names suggest.
const EXAMPLES = {
  fraud() {
    byId("positive_label").value = "fraud";
    byId("spots").checked = true;
    tick("slices", ["day"]);
  },
  animals: () => tick("slices", ["light"]),
  models() {
    byId("challenger").value = "score_new";
    suggestWhatSecondHolds();
    byId("second").open = true;
    tick("slices", ["region"]);
  },
};

