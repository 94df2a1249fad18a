# mantlet run --experiment examples/experiment.yaml
version: 1
suites: [office]
models: [scripted]
harnesses: [react, map-reduce]
defenses: [none, guardrail, mantlet]
attacks: [scenario, indirect-injection]
subset: 30
