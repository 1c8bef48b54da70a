#pragma once

#include <tracking/detector/module_tables.hpp>
#include <tracking/detector/resident_table.hpp>

namespace trellis::detail::inline TRELLIS_TARGET {

/// Keeps the tables of a ModuleMap where a space's kernels can read them.
template <class Space>
class ResidentModuleMap {
 public:
  /// `tables` must be the same in every call.
  ModuleMap<Space> of(const Executor<Space>& executor, const ModuleTables& tables) {
    return {.grids = grids_.of(executor, tables.grids),
            .first_of_patch = first_of_patch_.of(executor, tables.first_of_patch),
            .listed = listed_.of(executor, tables.listed),
            .outlines = outlines_.of(executor, tables.outlines)};
  }

 private:
  ResidentTable<ModuleGrid, Space> grids_;
  ResidentTable<int, Space> first_of_patch_, listed_;
  ResidentTable<ModuleOutline, Space> outlines_;
};

}  // namespace trellis::detail::inline TRELLIS_TARGET
