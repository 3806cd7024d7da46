/**
 * The order of one service's releases. Two semantic versions compare as such, so a backport stays older however late
 * it ships. Any other two compare by when production first saw them, and one that it has not seen is the latest.
 */
import { distance } from "fastest-levenshtein";
import type { SemVer } from "semver";
import parse from "semver/functions/parse.js";
import type { EnvironmentTest } from "../../runtime/environments.js";
import { type Deployment, isUnplaced } from "./deployments.js";

/** The parser finds out that a hash is no version by throwing, which is too slow for thousands of them. */
const versionOf = (release: string): SemVer | null =>
  /^v?\d+\.\d+\.\d/i.test(release) ? parse(release.replace(/^V/, "v")) : null;

/** Whether what a person typed names a release in the spans: "v2.3.1" names "2.3.1", and "2.3.1+build.7" too. */
export function releaseNamedBy(typed: string): (release: string) => boolean {
  const wanted = versionOf(typed);
  return (release) => {
    if (release === typed) return true;
    if (!wanted) return false;
    const version = versionOf(release);
    if (version?.compare(wanted) !== 0) return false;
    return !wanted.build.length || version.compareBuild(wanted) === 0;
  };
}

export class ReleaseOrder {
  /** When production first saw each release, or Infinity. The keys are in the order of their first span anywhere. */
  readonly #arrivalMs = new Map<string, number>();
  readonly #arrivalMsByName = new Map<string, number>();

  /** `deployments` are oldest first. */
  constructor(deployments: readonly Deployment[], service: string, isProduction: EnvironmentTest) {
    for (const one of deployments) {
      if (!one.release || (one.service !== service && !isUnplaced(one))) continue;
      const atMs = isUnplaced(one) || isProduction(one.environment) ? one.firstSeenMs : Infinity;
      this.#arrivalMs.set(one.release, Math.min(atMs, this.#arrivalMs.get(one.release) ?? Infinity));
    }
  }

  /** When production first saw the release that `name` names, or Infinity. */
  arrivalMs(name: string): number {
    let atMs = this.#arrivalMs.get(name) ?? this.#arrivalMsByName.get(name);
    if (atMs !== undefined) return atMs;
    const isNamed = releaseNamedBy(name);
    atMs = Math.min(...[...this.#arrivalMs].flatMap(([release, ms]) => (isNamed(release) ? [ms] : [])));
    this.#arrivalMsByName.set(name, atMs);
    return atMs;
  }

  /** `name` is as a person typed it, and need not have been seen. */
  isBefore(release: string, name: string): boolean {
    if (releaseNamedBy(name)(release)) return false;
    const other = versionOf(name);
    const byVersion = other && versionOf(release)?.compare(other);
    if (byVersion) return byVersion < 0;
    const namedMs = this.arrivalMs(name);
    return namedMs === Infinity || this.arrivalMs(release) < namedMs;
  }

  /** Whether production has seen the named release, or a later one. */
  hasReached(name: string): boolean {
    return [...this.#arrivalMs].some(([release, atMs]) => atMs < Infinity && !this.isBefore(release, name));
  }

  /** Oldest first. Where names of both kinds are mixed, the versions are sorted among the places that they hold. */
  list(): string[] {
    const byArrival = [...this.#arrivalMs].sort(([, a], [, b]) => (a === b ? 0 : a - b)).map(([release]) => release);
    const versions = byArrival
      .flatMap((release) => {
        const version = versionOf(release);
        return version ? [{ release, version }] : [];
      })
      .sort((a, b) => a.version.compare(b.version));
    let next = 0;
    return byArrival.map((release) => (versionOf(release) && versions[next++]?.release) || release);
  }
}

/** What a mistyped name most likely meant. A name that holds the other, as a commit's short hash does, is nearest. */
export function nearestRelease(typed: string, deployments: readonly Deployment[]): Deployment | undefined {
  const wanted = typed.toLowerCase();
  let nearest: { deployment: Deployment; away: number } | undefined;
  for (const deployment of deployments) {
    const name = deployment.release.toLowerCase();
    if (!name) continue;
    const holds = Math.min(name.length, wanted.length) >= 4 && (name.includes(wanted) || wanted.includes(name));
    const edits = distance(name, wanted);
    const away = holds ? edits / (edits + 1) : edits;
    if (!nearest || away <= nearest.away) nearest = { deployment, away };
  }
  return nearest?.deployment;
}

/** The services that have run the named release, in any environment. */
export function servicesWith(name: string, deployments: readonly Deployment[]): string[] {
  const isNamed = releaseNamedBy(name);
  return servicesIn(deployments.filter(({ release }) => isNamed(release)));
}

export function servicesIn(deployments: readonly Deployment[]): string[] {
  return [...new Set(deployments.filter((one) => !isUnplaced(one)).map(({ service }) => service))].sort();
}
