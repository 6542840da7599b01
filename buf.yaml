version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  # The service is called Solver, and its RPCs share Job, Batch and JobResult, on purpose.
  except:
    - SERVICE_SUFFIX
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
