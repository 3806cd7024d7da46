import type { CallTool } from "./agent.js";

export const TOOL_DEFINITIONS: object[];
export const callShop: CallTool;
export function lookUpOrder(input: { orderId: string }): { orderId: string; item: string; totalUsd: number };
