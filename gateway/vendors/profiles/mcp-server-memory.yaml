# The knowledge graph of @modelcontextprotocol/server-memory. See docs/vendors/mcp-server-memory.md.
name: mcp-server-memory
description: Named entities with observations, and relations between them, in one file.

mcp:
  # Each call loads the whole file and saves it again, so of two that overlap one is lost.
  one_at_a_time: true
  store_variables: [MEMORY_FILE_PATH]
  unchecked_deletes: [delete_observations, delete_relations]

kinds:
  entity:
    record:
      address: {name: name}
      # With the name, or all entities of a type that have no observations would be the same text.
      content: "entityType != `null` && [name, entityType, observations] || `null`"
      type: entityType
      # Only these, because an erase follows references, and must not take Alice with the firm that she works at.
      references:
        derived_from: >-
          relations[?contains(
            ['derived_from', 'derived from', 'derivedfrom', 'derives_from', 'derives from',
             'summarizes', 'summarises', 'summary_of', 'summary of'],
            lower(relationType))].to
    folds: [search]
    copies: false
    write_barrier: {type: synchronous}
    forget_barrier: {type: synchronous}
    get:
      call: TOOL /open_nodes
      body: {names: ["{{ name }}"]}
      record: body.entities
      absent: {status: 200, body: {entities: []}}
    absent_reply: {body: {entities: [], relations: []}}
    surfaces:
      search: {call: TOOL /search_nodes, body: {query: "{{ name }}"}, records: body.entities}
      graph: {call: TOOL /read_graph, body: {}, records: body.entities}
    listing: graph
    delete: {call: TOOL /delete_entities, body: {entityNames: ["{{ name }}"]}}
    restore: {call: TOOL /create_entities, body: {entities: ["{{ record }}"]}}
    not_checked:
      - the entity's name in other entities' observations
      - other programs that have the same file open
      - whether the delete survives a crash of the machine

routes:
  - match: TOOL /create_entities
    when: "body.entities[?name == '']"
    action: refuse
    because: An entity with an empty name could not be checked or deleted; give each a name.

  - match: TOOL /create_entities
    action: write
    items: body.entities
    address: {name: item.name}
    fields: [entities, name, entityType, observations]
    # A name that exists is left out of the result, and nothing of it is stored.
    results:
      items: body.entities
      address: {name: item.name}
      created: {status: 200}

  # The other edits are updates of an entity, so that the index follows its text and its references.
  - match: TOOL /add_observations
    action: update
    edits_a_part: true
    items: groups(body.observations, 'entityName')
    address: {name: "item[0].entityName"}
    missing: &no_entity {status: 422, body: "Entity not found"}

  - match: TOOL /delete_observations
    action: update
    edits_a_part: true
    items: groups(body.deletions, 'entityName')
    address: {name: "item[0].entityName"}
    missing: *no_entity

  - match: TOOL /create_relations
    action: update
    edits_a_part: true
    items: groups(body.relations, 'from')
    address: {name: "item[0].from"}
    record: "{relations: item}"
    adds_references: true
    missing: *no_entity

  - {match: TOOL /delete_entities, when: "body.entityNames == `[]`", action: pass}
  - match: TOOL /delete_entities
    action: forget
    items: body.entityNames
    address: {name: item}
    success: {body: {success: true, message: Entities deleted successfully}}

  - match: TOOL /open_nodes
    action: read
    collections: &graph
      - {at: body.entities}
      # A relation goes with either of its ends.
      - {at: body.relations, address: {name: from}, versions: true}
      - {at: body.relations, address: {name: to}, versions: true}
  - {match: TOOL /search_nodes, action: read, collections: *graph}
  - {match: TOOL /read_graph, action: read, collections: *graph}
  - {match: "RESOURCE /{uri*}", action: read, collections: *graph}
