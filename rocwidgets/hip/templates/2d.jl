using AMDGPU

function fill_kernel!(out, value, n)
    group = (Int64(workgroupIdx().y) - 1) * $columns + workgroupIdx().x - 1
    i = group * $block + workitemIdx().x
    if i <= n
        @inbounds out[i] = value
    end
    return
end

function launch_fill!(out, value, n = $elements)
    @roc groupsize=$block gridsize=($columns, $rows) fill_kernel!(out, value, n)
end
