import type { z } from "zod";
import { accessRoutes } from "./access.js";
import { alertRoutes } from "./alerts.js";
import { calibrationRoutes } from "./calibration.js";
import { caseRoutes } from "./cases.js";
import { changeRoutes } from "./changes.js";
import { deadLetterRoutes } from "./dead-letters.js";
import { digestRoutes } from "./digest.js";
import { discoveryRoutes } from "./discovery.js";
import { dispatchRoutes } from "./dispatch.js";
import { editingRoutes } from "./editing.js";
import { erasureRoutes } from "./erasure.js";
import { releaseRoutes } from "./releases.js";
import { searchRoutes } from "./search.js";
import { sessionRoutes } from "./sessions.js";
import { signalRoutes } from "./signals.js";
import { statusRoutes } from "./status.js";

export const routes = {
  ...signalRoutes,
  ...releaseRoutes,
  ...sessionRoutes,
  ...searchRoutes,
  ...editingRoutes,
  ...digestRoutes,
  ...changeRoutes,
  ...alertRoutes,
  ...calibrationRoutes,
  ...caseRoutes,
  ...discoveryRoutes,
  ...dispatchRoutes,
  ...statusRoutes,
  ...accessRoutes,
  ...erasureRoutes,
  ...deadLetterRoutes,
};

export type RouteName = keyof typeof routes;
/** What a caller sends. */
export type RouteInput<Name extends RouteName> = z.input<(typeof routes)[Name]["input"]>;
/** What a handler gets: checked, and with defaults filled in. */
export type ParsedInput<Name extends RouteName> = z.output<(typeof routes)[Name]["input"]>;
export type RouteReply<Name extends RouteName> = z.output<(typeof routes)[Name]["reply"]>;
