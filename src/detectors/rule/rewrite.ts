import type { ASTNode } from "@marcbachmann/cel-js";
import { isReplaced } from "./standard.js";

const LOOPS = new Set(["all", "exists", "exists_one", "filter", "map"]);

/** Returns the text to stand for a node, or nothing to print it as it is. */
export type Rewrite = (node: ASTNode, print: (node: ASTNode) => string) => string | undefined;

/** Prints a syntax tree as CEL again. Literals keep their source text, so `1.0` stays a double. */
export function printTree(root: ASTNode, rewrite: Rewrite): string {
  const list = (nodes: ASTNode[]): string => nodes.map(print).join(", ");
  const operand = (node: ASTNode): string => (node.op === "value" ? `(${print(node)})` : print(node));
  function print(node: ASTNode): string {
    const rewritten = rewrite(node, print);
    if (rewritten !== undefined) return rewritten;
    switch (node.op) {
      case "value":
        return node.input.slice(node.start, node.end);
      case "id":
        return node.args;
      case ".":
      case ".?":
        return `${operand(node.args[0])}${node.op}${node.args[1]}`;
      case "[]":
      case "[?]":
        return `${operand(node.args[0])}${node.op.slice(0, -1)}${print(node.args[1])}]`;
      case "call":
        return `${node.args[0]}(${list(node.args[1])})`;
      case "rcall":
        return `${operand(node.args[1])}.${node.args[0]}(${list(node.args[2])})`;
      case "list":
        return `[${list(node.args)}]`;
      case "map":
        return `{${node.args.map(([key, value]) => `${print(key)}: ${print(value)}`).join(", ")}}`;
      case "?:":
        return `(${print(node.args[0])} ? ${print(node.args[1])} : ${print(node.args[2])})`;
      case "!_":
      case "-_":
        return `(${node.op[0]}${print(node.args)})`;
      default:
        return `(${print(node.args[0])} ${node.op} ${print(node.args[1])})`;
    }
  }
  return print(root);
}

/**
 * The form that runs. The library's own `matches` backtracks and cannot be replaced, so it becomes a call of ours.
 * Loops and `+`, the only ways to multiply work or memory, are charged to the meter.
 */
export const forRunning: Rewrite = (node, print) => {
  if (node.op === "+") return `_charge(${print(node.args[0])} + ${print(node.args[1])})`;
  // `turn in [1, 2]` compares a double with ints.
  if (node.op === "in" && isNumberList(node.args[1])) return `(dyn(${print(node.args[0])}) in ${print(node.args[1])})`;
  if (node.op !== "rcall") return undefined;
  const [name, receiver, args] = node.args;
  if (name === "matches") return `matches(${[receiver, ...args].map(print).join(", ")})`;
  if (isReplaced(name, args.length)) return `(${print(receiver)})._${name}(${args.map(print).join(", ")})`;
  if (LOOPS.has(name)) return `_charge(${print(receiver)}).${name}(${args.map(print).join(", ")})`;
  return undefined;
};

function isNumberList(node: ASTNode): boolean {
  return node.op === "list" && node.args.every(({ args }) => typeof args === "number" || typeof args === "bigint");
}
