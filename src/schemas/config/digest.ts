import { z } from "zod";
import { typedEnum } from "../signal.js";

/** In the order of `Date.getUTCDay`. */
export const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"] as const;

export const digestSettings = {
  /** Sent once a week, at this day and hour in `timeZone`. */
  digest: z
    .strictObject({
      notify: z.array(z.string(), "expected a list of channel names, such as [team]").min(1),
      day: typedEnum(WEEKDAYS).default("monday"),
      hour: z.int("expected an hour from 0 to 23").min(0).max(23).default(9),
    })
    .optional(),
};
