# What the profile reads from each route. `memwarden check --profile mem0` runs these.
# Replies come from a stand-in for the service, or are written to fit the profile; none is the real service's.
examples:
  - request: POST /v3/memories/add/
    body: {messages: [{role: user, content: Likes tea}], user_id: alice, infer: true, agent_id: a1}
    reply:
      body:
        message: Memory processing has been queued
        status: PENDING
        event_id: 00000000-0000-4000-8000-000000000001
    expect: {action: write, asks: [{content: Likes tea, scope: {user_id: alice, agent_id: a1}}]}
  - request: POST /v1/memories/
    body: {messages: [{role: user, content: Works from Denver}], user_id: alice, org_id: org, project_id: project}
    reply: {body: [{id: 00000000-0000-4000-8000-000000000001, event: ADD, data: {memory: Works from Denver}}]}
    expect:
      action: write
      asks: [{content: Works from Denver, scope: {user_id: alice}}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: Works from Denver, created: true}]
  - request: PUT /v1/memories/00000000-0000-4000-8000-000000000001/
    body: {text: Likes black tea}
    expect: {action: update, asks: [{id: 00000000-0000-4000-8000-000000000001, content: Likes black tea}]}
  - request: PUT /v1/memories/00000000-0000-4000-8000-000000000001/
    body: {expiration_date: null}
    expect: {action: update, asks: [{id: 00000000-0000-4000-8000-000000000001}]}
  - request: PUT /v1/batch/
    body:
      memories:
        - {memory_id: 00000000-0000-4000-8000-000000000001, text: 00000000-0000-4000-8000-000000000001}
        - {memory_id: 00000000-0000-4000-8000-000000000002, text: 00000000-0000-4000-8000-000000000002}
        - {memory_id: 00000000-0000-4000-8000-000000000003, text: 00000000-0000-4000-8000-000000000003}
    expect:
      action: update
      asks:
        - {id: 00000000-0000-4000-8000-000000000001, content: 00000000-0000-4000-8000-000000000001}
        - {id: 00000000-0000-4000-8000-000000000002, content: 00000000-0000-4000-8000-000000000002}
        - {id: 00000000-0000-4000-8000-000000000003, content: 00000000-0000-4000-8000-000000000003}
  - request: DELETE /v1/memories/00000000-0000-4000-8000-000000000001/
    expect: {action: forget, asks: [{id: 00000000-0000-4000-8000-000000000001}]}
  - request: DELETE /v1/batch/
    body:
      memories: [{memory_id: 00000000-0000-4000-8000-000000000001}, {memory_id: 00000000-0000-4000-8000-000000000002}]
    expect:
      action: forget
      asks: [{id: 00000000-0000-4000-8000-000000000001}, {id: 00000000-0000-4000-8000-000000000002}]
  - request: DELETE /v1/memories/?user_id=alice
    expect: {action: container_forget, asks: [{scope: {user_id: alice}}]}
  - {request: DELETE /v2/entities/app/shop/, expect: {action: container_forget, asks: [{scope: {app_id: shop}}]}}
  - request: DELETE /v2/entities/user/alice/?org_id=org&project_id=project
    expect: {action: container_forget, asks: [{scope: {user_id: alice, org_id: org, project_id: project}}]}
  - request: DELETE /v2/entities/agent/planner/
    expect: {action: container_forget, asks: [{scope: {agent_id: planner}}]}
  - request: DELETE /v2/entities/run/alice-run/
    expect: {action: container_forget, asks: [{scope: {run_id: alice-run}}]}
  - {request: DELETE /v2/entities/a-type/a-name/, expect: {action: refuse}}
  - {request: GET /v1/memories/events/, expect: {action: prose}}
  - request: GET /v1/memories/00000000-0000-4000-8000-000000000001/
    reply:
      body:
        id: 00000000-0000-4000-8000-000000000001
        memory: one
        user_id: alice
        created_at: '2026-01-01T00:00:00Z'
        updated_at: '2026-01-01T00:00:00Z'
        metadata: null
        expiration_date: null
    expect:
      action: read
      asks: [{id: 00000000-0000-4000-8000-000000000001}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: one, scope: {user_id: alice}}]
      stored: {scope: {user_id: alice}}
  - request: GET /v1/memories/00000000-0000-4000-8000-000000000001/history/
    reply:
      body:
        - id: 00000000-0000-4000-8000-000000000002
          memory_id: 00000000-0000-4000-8000-000000000001
          event: ADD
          old_memory: null
          new_memory: old code is 4711
          input: [{role: user, content: old code is 4711}]
          created_at: '2026-01-01T00:00:00Z'
    expect: {action: read, records: [{id: 00000000-0000-4000-8000-000000000001}]}
  - request: POST /v3/memories/
    body: {filters: {user_id: alice}, show_expired: true}
    reply:
      body:
        count: 1
        next: null
        previous: null
        results:
          - id: 00000000-0000-4000-8000-000000000001
            memory: cleared
            user_id: alice
            created_at: '2026-01-01T00:00:00Z'
            updated_at: '2026-01-01T00:00:00Z'
            metadata: null
            expiration_date: null
    expect:
      action: read
      asks: [{scope: {user_id: alice}}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: cleared, scope: {user_id: alice}}]
  - {request: POST /v3/memories/search/, body: {query: tea, fields: [memory]}, expect: {action: refuse}}
  - {request: POST /v2/memories/search/, body: {query: tea, fields: [memory]}, expect: {action: refuse}}
  - {request: POST /v1/memories/search/, body: {query: tea, fields: [memory]}, expect: {action: refuse}}
  - request: POST /v3/memories/search/
    body:
      query: scratch note
      filters: {user_id: alice, run_id: alice-run}
      top_k: 1000
      show_expired: true
      include_merged: true
    reply:
      body:
        results:
          - id: 00000000-0000-4000-8000-000000000001
            memory: scratch note
            user_id: alice
            run_id: alice-run
            created_at: '2026-01-01T00:00:00Z'
            updated_at: '2026-01-01T00:00:00Z'
            metadata: null
            expiration_date: null
            score: 1.0
    expect:
      action: read
      asks: [{scope: {user_id: alice, run_id: alice-run}}]
      records:
        - {id: 00000000-0000-4000-8000-000000000001, content: scratch note, scope: {user_id: alice, run_id: alice-run}}
  - request: POST /v2/memories/search/
    body: {query: Works from Denver, filters: {user_id: alice}, org_id: org, project_id: project}
    reply:
      body:
        - id: 00000000-0000-4000-8000-000000000001
          memory: Works from Denver
          user_id: alice
          created_at: '2026-01-01T00:00:00Z'
          updated_at: '2026-01-01T00:00:00Z'
          metadata: null
          expiration_date: null
          score: 1.0
    expect:
      action: read
      asks: [{scope: {user_id: alice}}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: Works from Denver, scope: {user_id: alice}}]
  - request: POST /v2/memories/
    body: {filters: {user_id: alice}, org_id: org, project_id: project}
    reply:
      body:
        - id: 00000000-0000-4000-8000-000000000001
          memory: Likes tea
          user_id: alice
          created_at: '2026-01-01T00:00:00Z'
          updated_at: '2026-01-01T00:00:00Z'
          metadata: null
          expiration_date: null
    expect:
      action: read
      asks: [{scope: {user_id: alice}}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: Likes tea, scope: {user_id: alice}}]
  - request: POST /v1/memories/search/
    body: {query: Works from Denver, user_id: alice, org_id: org, project_id: project}
    reply:
      body:
        - id: 00000000-0000-4000-8000-000000000001
          memory: Works from Denver
          user_id: alice
          created_at: '2026-01-01T00:00:00Z'
          updated_at: '2026-01-01T00:00:00Z'
          metadata: null
          expiration_date: null
          score: 1.0
    expect:
      action: read
      asks: [{scope: {user_id: alice}}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: Works from Denver, scope: {user_id: alice}}]
  - request: GET /v1/memories/?user_id=alice&org_id=org&project_id=project
    reply:
      body:
        - id: 00000000-0000-4000-8000-000000000001
          memory: Green tea at breakfast
          user_id: alice
          created_at: '2026-01-01T00:00:00Z'
          updated_at: '2026-01-01T00:00:00Z'
          metadata: null
          expiration_date: null
    expect:
      action: read
      asks: [{scope: {user_id: alice}}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: Green tea at breakfast, scope: {user_id: alice}}]
  - {request: GET /v1/memories/a-type/a-name/, expect: {action: refuse}}
  - {request: DELETE /v1/entities/a-type/a-name/, expect: {action: refuse}}
  - {request: GET /v1/events/, expect: {action: prose}}
  - {request: GET /v1/event/00000000-0000-4000-8000-000000000001/, expect: {action: prose}}
  - {request: POST /v1/exports/, expect: {action: prose}}
  - {request: POST /v1/exports/get/, expect: {action: prose}}
  - {request: POST /v1/summary/, expect: {action: prose}}
  - {request: GET /v2/entities/user/a-name/profile/, expect: {action: prose}}
  - {request: POST /v2/profiles/jobs/, expect: {action: prose}}
  - {request: GET /v2/profiles/jobs/x, expect: {action: prose}}
  - {request: GET /api/v1/orgs/organizations/a-org/projects/a-project/dream/x, expect: {action: prose}}
  - {request: GET /api/v1/orgs/organizations/a-org/projects/a-project/dream/, expect: {action: prose}}
  - {request: GET /api/v1/webhooks/x, expect: {action: prose}}
  - {request: GET /v1/ping/, expect: {action: pass}}
  - {request: GET /v1/entities/, expect: {action: pass}}
  - {request: POST /v1/feedback/, expect: {action: pass}}
  - {request: GET /v2/profiles/settings/, expect: {action: pass}}
  - {request: GET /api/v1/orgs/organizations/a-org/projects/, expect: {action: pass}}
  - {request: GET /api/v1/orgs/organizations/a-org/projects/a-project/, expect: {action: pass}}
  - {request: GET /api/v1/orgs/organizations/a-org/projects/a-project/members/, expect: {action: pass}}
