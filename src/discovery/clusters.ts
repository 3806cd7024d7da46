import { setImmediate } from "node:timers/promises";
import { createPacer } from "../runtime/pacing.js";

/** Indexes of the vectors, the most typical one first. */
export type Cluster = number[];

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] ?? 0) * (b[i] ?? 0);
  return sum;
}

async function cosineSimilarities(vectors: Float32Array[]): Promise<Float32Array[]> {
  const pace = createPacer();
  const units = vectors.map((vector) => {
    const length = Math.sqrt(dot(vector, vector)) || 1;
    return vector.map((value) => value / length);
  });
  const rows: Float32Array[] = [];
  for (const [i, unit] of units.entries()) {
    rows.push(Float32Array.from(units, (other, j) => rows[j]?.[i] ?? dot(unit, other)));
    await pace();
  }
  return rows;
}

interface Node {
  members: number[];
  /** The mean similarity to each other node, at the index of that node's first member. */
  similarities: Float32Array;
}

const between = (a: Node, b: Node): number => a.similarities[b.members[0] ?? 0] ?? 0;

/**
 * Average linkage: groups merge while the mean similarity between their members is at least `threshold`. Unlike single
 * linkage it does not chain unlike things together, and unlike k-means it needs no number of groups and no seed.
 * Following a chain of nearest neighbours takes quadratic time.
 */
function averageLinkage(rows: Float32Array[], threshold: number): Cluster[] {
  const open = new Set<Node>(rows.map((row, index) => ({ members: [index], similarities: row.slice() })));
  const finished: Cluster[] = [];
  const chain: Node[] = [];

  function merge(kept: Node, gone: Node): void {
    open.delete(gone);
    const weight = gone.members.length / (kept.members.length + gone.members.length);
    for (const other of open) {
      const mean = (1 - weight) * between(kept, other) + weight * between(gone, other);
      kept.similarities[other.members[0] ?? 0] = mean;
      other.similarities[kept.members[0] ?? 0] = mean;
    }
    kept.members.push(...gone.members);
  }

  for (const seed of open) {
    for (let node: Node | undefined = seed; node; node = chain.pop() ?? (open.has(seed) ? seed : undefined)) {
      // On a tie the node before wins, or the chain could run in a circle.
      let nearest = chain.at(-1);
      for (const other of open) {
        if (other !== node && (!nearest || between(node, other) > between(node, nearest))) nearest = other;
      }
      if (!nearest || between(node, nearest) < threshold) {
        open.delete(node);
        finished.push(node.members);
      } else if (nearest === chain.at(-1)) {
        // Both leave the chain, since the node before them may now have another nearest neighbour.
        chain.pop();
        merge(nearest, node);
      } else chain.push(node, nearest);
    }
  }

  return finished;
}

const sumOver = (cluster: Cluster, row: Float32Array | undefined): number =>
  cluster.reduce((sum, index) => sum + (row?.[index] ?? 0), 0);

/** The mean silhouette: how much nearer members are to their own cluster than to the next. A lone member counts 0. */
function silhouette(rows: Float32Array[], clusters: Cluster[]): number {
  let total = 0;
  for (const own of clusters.length > 1 ? clusters.filter((cluster) => cluster.length > 1) : []) {
    const others = clusters.filter((cluster) => cluster !== own);
    for (const row of own.map((index) => rows[index])) {
      const inside = 1 - (sumOver(own, row) - 1) / (own.length - 1);
      const outside = 1 - Math.max(...others.map((other) => sumOver(other, row) / other.length));
      total += (outside - inside) / (Math.max(inside, outside) || 1);
    }
  }
  return total / rows.length;
}

/** Texts less alike than the first are about different things, whatever the model. */
const THRESHOLDS = [0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95];

/**
 * Without a threshold, it takes the one that separates the clusters best. No fixed one would do: how alike two texts
 * look depends on the model, and on how narrow the agent's subject is.
 */
export async function clusterVectors(vectors: Float32Array[], threshold?: number): Promise<Cluster[]> {
  const rows = await cosineSimilarities(vectors);
  let best = { clusters: Array.of<Cluster>(), score: -Infinity };
  for (const candidate of threshold === undefined ? THRESHOLDS : [threshold]) {
    const clusters = averageLinkage(rows, candidate);
    const score = silhouette(rows, clusters);
    if (score > best.score) best = { clusters, score };
    await setImmediate();
  }
  return best.clusters.map((cluster) => {
    const typicality = new Map(cluster.map((index) => [index, sumOver(cluster, rows[index])]));
    return cluster.toSorted((a, b) => (typicality.get(b) ?? 0) - (typicality.get(a) ?? 0) || a - b);
  });
}
