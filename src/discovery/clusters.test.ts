import fc from "fast-check";
import { expect, test } from "vitest";
import { clusterVectors } from "./clusters.js";

const atAngles = (angles: number[]) => angles.map((angle) => Float32Array.of(Math.cos(angle), Math.sin(angle)));
const inOrder = (clusters: number[][]) => clusters.map((cluster) => cluster.toSorted().join()).sort();

/** Average linkage as its definition has it: merge the closest pair until none is close enough. */
function byDefinition(angles: number[], threshold: number) {
  let clusters = angles.map((_, index) => [index]);
  const mean = (a: number[], b: number[]) =>
    a.flatMap((i) => b.map((j) => Math.cos((angles[i] ?? 0) - (angles[j] ?? 0)))).reduce((x, y) => x + y) /
    (a.length * b.length);
  for (;;) {
    const pairs = clusters.flatMap((a, i) => clusters.slice(i + 1).map((b) => ({ a, b, similarity: mean(a, b) })));
    const [best] = pairs.sort((x, y) => y.similarity - x.similarity);
    if (!best || best.similarity < threshold) return clusters;
    clusters = [...clusters.filter((cluster) => cluster !== best.a && cluster !== best.b), [...best.a, ...best.b]];
  }
}

test("it gives the clusters of the textbook algorithm", async () => {
  // Square roots of distinct numbers, so that no two distances tie.
  const angles = fc
    .uniqueArray(fc.integer({ min: 2, max: 9999 }), { maxLength: 25, size: "max" })
    .map((list) => list.map(Math.sqrt));
  await fc.assert(
    fc.asyncProperty(angles, async (list) => {
      expect(inOrder(await clusterVectors(atAngles(list), 0.7))).toEqual(inOrder(byDefinition(list, 0.7)));
    }),
    { seed: 4318, numRuns: 100 },
  );
});

test("equal vectors are one cluster, a zero vector is alone, and the most typical member comes first", async () => {
  expect(inOrder(await clusterVectors([...atAngles([1, 1, 1, 1]), Float32Array.of(0, 0)], 0.9))).toEqual([
    "0,1,2,3",
    "4",
  ]);
  expect(await clusterVectors(atAngles([0, 0.3, 0.1]), 0.9)).toEqual([[2, 0, 1]]);
});
