import { type AwsClients, createAwsClients } from "./aws-clients.ts";
import { type Clock, systemClock } from "./clock.ts";
import { type Random, systemRandom } from "./random.ts";
import { type Environment, type Settings, settingsFrom } from "./settings.ts";
import { createLog, createMetrics, type Log, type Metrics } from "./telemetry.ts";

/** Everything outside a handler. One value lives as long as the function's instance, and caches hang on it. */
export interface Services {
  settings: Settings;
  aws: AwsClients;
  clock: Clock;
  random: Random;
  log: Log;
  metrics: Metrics;
}

export function createServices(environment: Environment, given: Partial<Services> = {}): Services {
  const settings = settingsFrom(environment);
  return {
    settings,
    aws: given.aws ?? createAwsClients(),
    clock: given.clock ?? systemClock,
    random: given.random ?? systemRandom,
    log: given.log ?? createLog(),
    metrics: given.metrics ?? createMetrics(settings),
  };
}

/** What a function's instance remembers from one invocation to the next. It is made when first asked for. */
export function perInstance<Value>(create: () => Value): (services: Services) => Value {
  const values = new WeakMap<Services, Value>();
  return (services) => {
    const value = values.get(services) ?? create();
    values.set(services, value);
    return value;
  };
}
