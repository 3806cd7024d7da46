import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { routes } from "../../schemas/api/index.js";
import { openApiDocument } from "./document.js";

const text = JSON.stringify(openApiDocument("1.2.3"));
const document = () => JSON.parse(text);

test("is valid OpenAPI 3.1, and every reference resolves", async () => {
  const validator = new Validator();
  expect(await validator.validate(document())).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
});

test("the validator would notice a missing component", async () => {
  const broken = document();
  delete broken.components.schemas.Rate;
  expect(await new Validator().validate(broken)).toMatchObject({ valid: false });
});

test.each(Object.entries(routes))("%s is described, with each input in one place", (name, route) => {
  const path = route.path.replace(/:(\w+)/g, "{$1}");
  const { operationId, parameters, requestBody } = document().paths[path][route.method.toLowerCase()];
  const inUrl = parameters.flatMap((parameter) => parameter.name ?? []);
  const inBody = Object.keys(requestBody?.content["application/json"].schema.properties ?? {});
  expect(operationId).toBe(name);
  expect([...inUrl, ...inBody].sort()).toEqual(Object.keys(route.input.shape).sort());
  for (const [, field] of route.path.matchAll(/:(\w+)/g)) {
    expect(parameters).toContainEqual(expect.objectContaining({ name: field, in: "path", required: true }));
  }
});

test("a default makes an input optional, and a date is a string", () => {
  const { paths, components } = document();
  expect(paths["/api/signals/{id}"].put.requestBody.content["application/json"].schema.required).toEqual([
    "name",
    "definition",
  ]);
  expect(components.schemas.Session.properties.startedAt).toMatchObject({ type: "string", format: "date-time" });
});
