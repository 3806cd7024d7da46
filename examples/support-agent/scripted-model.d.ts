import type { Model } from "./agent.js";
import type { Release } from "./releases.js";

export function scriptedModel(release: Release): Model;
