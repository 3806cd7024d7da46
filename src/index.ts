export { ApiError, type Client, type ClientOptions, createClient } from "./client/client.js";
export type { RouteInput, RouteName, RouteReply } from "./schemas/api/index.js";
export type { ModelCall, Retrieval, Session, SessionMessage, Step, ToolCall } from "./schemas/session.js";
export type { SignalDefinition, SignalState } from "./schemas/signal.js";
