/** Loaded before the command line, this has it print every command and flag in place of running one. */
import { Command } from "commander";

function linesOf(command, path) {
  const flags = command.options.flatMap(({ short, long, required, variadic }) =>
    [short, long].filter(Boolean).flatMap((flag) => {
      const line = `${path} ${flag}${required ? " VALUE" : ""}`;
      return variadic ? [line, `${line}...`] : [line];
    }),
  );
  const places = command.registeredArguments.map((_, index) => `${path} argument ${index + 1}`);
  const needs = [
    ...command.options.filter((option) => option.mandatory).map((option) => `${path} ${option.long}`),
    ...places.filter((_, index) => command.registeredArguments[index].required),
  ];
  const below = command.commands.flatMap((child) =>
    [child.name(), ...child.aliases()].flatMap((name) => linesOf(child, `${path} ${name}`)),
  );
  return [path, ...flags, ...places, ...needs.map((need) => `${need} is required`), ...below];
}

Command.prototype.parseAsync = async function () {
  process.stdout.write(linesOf(this, this.name()).join("\n"));
};
